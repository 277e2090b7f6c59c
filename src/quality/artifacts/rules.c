/* When a component counts as an artifact. Each rule returns its evidence, or null. To remove brain activity
 * is worse than to leave an artifact, so each asks for signs that agree. */
#include "quality/artifacts/features.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 32 }; /* so that the evidence is never cut short */

constexpr double HUM_SHARE = 0.7;
constexpr double OWN_BEAT_SHARE = 0.3;
constexpr double ECG_BEAT_SHARE = 0.25;
constexpr double MOST_LOST_WITH_BEATS = 0.05;
constexpr double BEAT_VARIATION = 0.25; /* the share of an ECG itself that may differ from beat to beat */
constexpr double EOG_CORRELATION = 0.6;
constexpr double EYE_SLOW_SHARE = 0.5;
constexpr double EYE_FIT = 0.8;
constexpr double EYE_CONTRAST = 3;
constexpr double EYE_BALANCE = 0.25;
constexpr double SHORTEST_BLINK = 0.06;
constexpr double LONGEST_BLINK = 0.45;
constexpr double BLINK_SHARE = 0.3;
/* With neither EOG nor electrodes by the eyes, only large and unmistakable blinks count. */
constexpr double LONE_BLINK_SHARE = 0.6;
constexpr double LONE_BLINK_VARIANCE = 0.05;
constexpr double LONE_BLINKS_A_MINUTE = 3;
constexpr double MUSCLE_RATIO = 2;
constexpr double LONE_MUSCLE_RATIO = 4;
constexpr double MUSCLE_FROM_TOP = 0.55;

const char *cubica_artifact_name(cubica_artifact_kind kind) {
    static const char *const names[] = {nullptr, "blink", "eye movement", "heartbeat", "muscle", "mains hum"};
    return (unsigned)kind <= CUBICA_MAINS_HUM ? names[kind] : nullptr;
}

typedef struct {
    job *job;
    const features *f;
    const cubica_signals *x;
} hearing;

static const char *channel_name(const hearing *h, int channel) {
    const char *name = h->x->names ? cubica_unpadded(h->job, h->x->names[channel]) : "";
    if (*name && strlen(name) <= LONGEST_NAME)
        return name;
    return cubica_print(h->job, "channel %d", channel + h->x->count_from);
}

static const char *mains_hum(const hearing *h) {
    const spectrum_features *s = &h->f->spectrum;
    if (s->hum_share < HUM_SHARE)
        return nullptr;
    return cubica_print(h->job, "%.0f%% of its power is at %.0f Hz and its multiples.", 100 * s->hum_share,
                        s->hum_hertz);
}

static const char *heartbeat(const hearing *h) {
    const features *f = h->f;
    if (f->ecg.strength >= ECG_BEAT_SHARE)
        return cubica_print(h->job, "%.0f%% of its variance repeats with each beat of ECG %s.",
                            100 * f->ecg.strength, f->ecg.channel);
    if (f->beat_share < OWN_BEAT_SHARE)
        return nullptr;
    return cubica_print(
        h->job, "It has sharp, steady beats, %.0f a minute, and %.0f%% of its variance repeats with them.",
        f->beats_a_minute, 100 * f->beat_share);
}

/* The start of a sentence on why the component comes from the eyes. */
static const char *from_the_eyes(const hearing *h) {
    const pattern_features *p = &h->f->pattern;
    if (h->f->spectrum.slow_share < EYE_SLOW_SHARE)
        return nullptr;
    if (h->f->eog.strength >= EOG_CORRELATION)
        return cubica_print(h->job, "It follows EOG %s with a correlation of %.2f", h->f->eog.channel,
                            h->f->eog.strength);
    /* Slow waves under one frontal electrode can fit well too, but do not reach the other side. */
    if (p->eye_fit < EYE_FIT || p->eye_contrast < EYE_CONTRAST || fabs(p->balance) < EYE_BALANCE)
        return nullptr;
    return cubica_print(
        h->job, "The field of the eyes explains %.0f%% of its scalp pattern, which has %s at %s and %s",
        100 * p->eye_fit, p->balance > 0 ? "one sign" : "opposite signs", channel_name(h, p->by_eyes[0]),
        channel_name(h, p->by_eyes[1]));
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
        return nullptr;
    const char *source = from_the_eyes(h);
    if (!source && is_lone_blink(f))
        source =
            cubica_print(h->job, "It is slow, and strongest at %s", channel_name(h, f->pattern.strongest));
    if (!source)
        return nullptr;
    return cubica_print(h->job,
                        "%s; peaks of one sign, %.0f a minute and %.0f ms wide, hold %.0f%% of its variance.",
                        source, ceil(peaks->count / f->minutes), 1e3 * peaks->seconds, 100 * peaks->share);
}

static const char *eye_movement(const hearing *h) {
    const char *source = from_the_eyes(h);
    if (!source)
        return nullptr;
    return cubica_print(h->job, "%s; %.0f%% of its power is below %d Hz.", source,
                        100 * h->f->spectrum.slow_share, SLOW_HZ);
}

static const char *muscle(const hearing *h) {
    const pattern_features *p = &h->f->pattern;
    bool at_edge = p->from_top >= MUSCLE_FROM_TOP;
    double ratio = h->f->spectrum.fast_ratio;
    if (ratio < (at_edge ? MUSCLE_RATIO : LONE_MUSCLE_RATIO))
        return nullptr;
    return cubica_print(
        h->job, "Its spectrum is %.0f dB higher above %d Hz than at %d to %d Hz; it is strongest at %s%s.",
        10 * log10(ratio), FAST_HZ, RHYTHMS_FROM_HZ, RHYTHMS_TO_HZ, channel_name(h, p->strongest),
        at_edge ? ", near the edge of the scalp" : "");
}

/* A reference electrode that picks up the heart gives a component on every channel, which holds that
 * electrode's EEG too. */
static void spare_if_mixed(const features *f, cubica_artifact *found) {
    double rest = 1 - fmax(f->beat_share, f->ecg.strength);
    if (rest < BEAT_VARIATION || rest * f->dominance <= MOST_LOST_WITH_BEATS)
        return;
    size_t length = strlen(found->evidence);
    snprintf(found->evidence + length, sizeof found->evidence - length,
             " It is not counted as an artifact, because the rest of it makes up %.0f%% of a channel.",
             100 * rest * f->dominance);
    found->kind = CUBICA_NO_ARTIFACT;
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
    if (found.kind == CUBICA_HEARTBEAT)
        spare_if_mixed(f, &found);
    return found;
}
