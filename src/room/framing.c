/* How long the frames of a fit are, and where they lie. */
#include "room/spectra.h"

#include <inttypes.h>
#include <math.h>

/* A frame must outlast most of the reverberation, which takes 0.3 to 0.5 s in living rooms and offices. */
constexpr double DEFAULT_FRAME_SECONDS = 0.5;

enum {
    LEAST_FRAMES = 8,   /* for each microphone; with fewer, an unmixing can silence the frames one by one */
    MANY_FRAMES = 1024, /* past this many, frames overlap by a half and not three quarters */
    SHORTEST_HOP = SHORTEST_FRAME / HOPS_A_WINDOW
};

static int64_t frames_in(cubica_span span, int hop, int step) {
    int64_t spare = span.stop - span.start - (int64_t)HOPS_A_WINDOW * hop;
    return spare < 0 ? 0 : 1 + ceil_div(spare, step);
}

static int64_t count_frames(span_list used, int hop, int step) {
    int64_t frames = 0;
    for (int64_t i = 0; i < used.count; i++)
        frames += frames_in(used.spans[i], hop, step);
    return frames;
}

/* Of the spans that hold a frame. */
static int64_t count_samples(span_list used, int hop) {
    int64_t samples = 0;
    for (int64_t i = 0; i < used.count; i++)
        samples += frames_in(used.spans[i], hop, 1) ? used.spans[i].stop - used.spans[i].start : 0;
    return samples;
}

static int requested_hop(job *job, const cubica_signals *x) {
    double seconds = job->options->frame_seconds, window = seconds * x->sample_rate;
    if (window < SHORTEST_FRAME - 0.5 || window > LONGEST_FRAME)
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "frame_seconds %g is %.0f samples at %g Hz; a frame takes %d to %d", seconds, window,
                    x->sample_rate, SHORTEST_FRAME, LONGEST_FRAME);
    return (int)lround(window / HOPS_A_WINDOW);
}

/* With fewer frames than this, a shorter frame separates better. Measured with two and four microphones. */
static int ample_frames(int microphones) {
    return 12 + 16 * microphones;
}

/* Short clips and short segments get shorter frames, down to a sixteenth. */
static int default_hop(const cubica_signals *x, span_list used) {
    double window = MIN(DEFAULT_FRAME_SECONDS * x->sample_rate, LONGEST_FRAME);
    int hop = MAX(SHORTEST_HOP, (int)lround(window / HOPS_A_WINDOW)), least = MAX(SHORTEST_HOP, hop / 16);
    while (hop > least && (count_frames(used, hop, hop) < ample_frames(x->channels) ||
                           count_samples(used, hop) < count_samples(used, 0) / 4 * 3))
        hop = MAX(least, hop * 7 / 8);
    return hop;
}

framing cubica_choose_frames(job *job, const cubica_signals *x, span_list used) {
    bool requested = job->options->frame_seconds > 0;
    int hop = requested ? requested_hop(job, x) : default_hop(x, used), window = HOPS_A_WINDOW * hop;
    int step = count_frames(used, hop, hop) > MANY_FRAMES ? 2 * hop : hop, least = LEAST_FRAMES * x->channels;
    int64_t frames = count_frames(used, hop, step);
    if (frames < least)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the recording is too short: its %" PRId64 " usable samples hold %" PRId64
                    " frames of %.3g s, and %d microphones need %d; give at least %.3g s without a break%s",
                    count_samples(used, 0), frames, window / x->sample_rate, x->channels, least,
                    (window + (double)least * hop) / x->sample_rate,
                    requested ? ", or lower frame_seconds" : "");
    if (frames > INT32_MAX / TILE)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%" PRId64 " frames are more than the limit of %d; fit a part, or raise frame_seconds",
                    frames, INT32_MAX / TILE);

    int64_t *starts = NEW(job, int64_t, frames), *next = starts;
    for (const cubica_span *span = used.spans; span < used.spans + used.count; span++)
        for (int64_t i = 0; i < frames_in(*span, hop, step); i++)
            *next++ = MIN(span->start + i * step, span->stop - window);
    return (framing){cubica_fourier_length(window), hop, (int)frames, starts};
}
