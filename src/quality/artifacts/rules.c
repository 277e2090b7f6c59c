/* When a component counts as an artifact. Each rule returns its evidence, or NULL. To remove brain activity
 * is worse than to leave an artifact, so each asks for signs that agree. */
#include "quality/artifacts/features.h"

#include "engine/blocks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double HUM_SHARE = 0.7;
static const double OWN_BEAT_SHARE = 0.3, ECG_BEAT_SHARE = 0.25;
static const double EOG_CORRELATION = 0.6, EYE_SLOW_SHARE = 0.5, EYE_CONTRAST = 4, EYE_BALANCE = 0.25;
static const double SHORTEST_BLINK = 0.06, LONGEST_BLINK = 0.45, BLINK_SHARE = 0.3;
/* With neither EOG nor electrodes by the eyes, only large and unmistakable blinks count. */
static const double LONE_BLINK_SHARE = 0.6, LONE_BLINK_VARIANCE = 0.05, LONE_BLINKS_A_MINUTE = 3;
static const double MUSCLE_RATIO = 2, LONE_MUSCLE_RATIO = 4, MUSCLE_FROM_TOP = 0.55;

const char *cubica_artifact_name(cubica_artifact_kind kind) {
    static const char *const names[] = {NULL, "blink", "eye movement", "heartbeat", "muscle", "mains hum"};
    return (unsigned)kind <= CUBICA_MAINS_HUM ? names[kind] : NULL;
}

typedef struct {
    job *job;
    const features *f;
    const cubica_signals *x;
} hearing;

/* A name without the dots and spaces that pad it. */
static const char *channel_name(const hearing *h, int channel) {
    const char *name = h->x->names ? h->x->names[channel] : NULL;
    size_t length = name ? strlen(name) : 0;
    while (length > 0 && strchr(". ", name[length - 1]))
        length--;
    if (length == 0 || length > 32)
        return cubica_format(h->job, "channel %d", channel + h->x->count_from);
    return cubica_format(h->job, "%.*s", (int)length, name);
}

static const char *mains_hum(const hearing *h) {
    const spectrum_features *s = &h->f->spectrum;
    if (s->hum_share < HUM_SHARE)
        return NULL;
    return cubica_format(h->job, "%.0f%% of its power is at %.0f Hz and its multiples.", 100 * s->hum_share,
                         s->hum_hertz);
}

static const char *heartbeat(const hearing *h) {
    const features *f = h->f;
    if (f->ecg.strength >= ECG_BEAT_SHARE)
        return cubica_format(h->job, "%.0f%% of its variance repeats with each beat of ECG %s.",
                             100 * f->ecg.strength, f->ecg.channel);
    if (f->beat_share < OWN_BEAT_SHARE)
        return NULL;
    return cubica_format(
        h->job, "It has sharp, steady beats, %.0f a minute, and %.0f%% of its variance repeats with them.",
        f->beats_a_minute, 100 * f->beat_share);
}

/* The start of a sentence on why the component comes from the eyes. */
static const char *from_the_eyes(const hearing *h) {
    const pattern_features *p = &h->f->pattern;
    if (h->f->spectrum.slow_share < EYE_SLOW_SHARE)
        return NULL;
    if (h->f->eog.strength >= EOG_CORRELATION)
        return cubica_format(h->job, "It follows EOG %s with a correlation of %.2f", h->f->eog.channel,
                             h->f->eog.strength);
    if (p->eye_contrast < EYE_CONTRAST || fabs(p->balance) < EYE_BALANCE)
        return NULL;
    return cubica_format(h->job,
                         "It is %.0f times stronger by the eyes than far from them, with %s at %s and %s",
                         p->eye_contrast, p->balance > 0 ? "one sign" : "opposite signs",
                         channel_name(h, p->by_eyes[0]), channel_name(h, p->by_eyes[1]));
}

static bool is_lone_blink(const features *f) {
    return !f->pattern.covers_eyes && !f->eog.channel && f->spectrum.slow_share >= EYE_SLOW_SHARE &&
           f->peaks.share >= LONE_BLINK_SHARE && f->variance_share >= LONE_BLINK_VARIANCE &&
           f->peaks.count >= MAX(3, LONE_BLINKS_A_MINUTE * f->minutes) && f->pattern.second >= EYE_BALANCE;
}

static const char *blink(const hearing *h) {
    const features *f = h->f;
    const slow_peaks *peaks = &f->peaks;
    if (peaks->count < 2 || peaks->count < 2 * peaks->opposite || peaks->share < BLINK_SHARE ||
        peaks->seconds < SHORTEST_BLINK || peaks->seconds > LONGEST_BLINK ||
        f->pattern.balance < -EYE_BALANCE)
        return NULL;
    const char *source = from_the_eyes(h);
    if (!source && is_lone_blink(f))
        source =
            cubica_format(h->job, "It is slow, and strongest at %s", channel_name(h, f->pattern.strongest));
    if (!source)
        return NULL;
    return cubica_format(
        h->job, "%s; peaks of one sign, %.0f a minute and %.0f ms wide, hold %.0f%% of its variance.", source,
        ceil(peaks->count / f->minutes), 1e3 * peaks->seconds, 100 * peaks->share);
}

static const char *eye_movement(const hearing *h) {
    const char *source = from_the_eyes(h);
    if (!source)
        return NULL;
    return cubica_format(h->job, "%s; %.0f%% of its power is below %d Hz.", source,
                         100 * h->f->spectrum.slow_share, SLOW_HZ);
}

static const char *muscle(const hearing *h) {
    const pattern_features *p = &h->f->pattern;
    bool at_edge = p->from_top >= MUSCLE_FROM_TOP;
    double ratio = h->f->spectrum.fast_ratio;
    if (ratio < (at_edge ? MUSCLE_RATIO : LONE_MUSCLE_RATIO))
        return NULL;
    return cubica_format(
        h->job, "Its spectrum is %.0f dB higher above %d Hz than at %d to %d Hz; it is strongest at %s%s.",
        10 * log10(ratio), FAST_HZ, RHYTHMS_FROM_HZ, RHYTHMS_TO_HZ, channel_name(h, p->strongest),
        at_edge ? ", near the edge of the scalp" : "");
}

cubica_artifact cubica_judge(job *job, const features *f, const cubica_signals *x) {
    static const struct {
        cubica_artifact_kind kind;
        const char *(*rule)(const hearing *);
    } rules[] = {{CUBICA_MAINS_HUM, mains_hum},
                 {CUBICA_HEARTBEAT, heartbeat},
                 {CUBICA_BLINK, blink},
                 {CUBICA_EYE_MOVEMENT, eye_movement},
                 {CUBICA_MUSCLE, muscle}};
    cubica_artifact found = {CUBICA_NO_ARTIFACT};
    for (int i = 0; i < LENGTH(rules) && found.kind == CUBICA_NO_ARTIFACT; i++) {
        const char *evidence = rules[i].rule(&(hearing){job, f, x});
        if (evidence) {
            found.kind = rules[i].kind;
            snprintf(found.evidence, sizeof found.evidence, "%s", evidence);
        }
    }
    return found;
}
