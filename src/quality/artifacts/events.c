#include "quality/artifacts/events.h"

#include "linalg/order.h"
#include "quality/profile.h"

#include <math.h>

enum { BACKGROUND_DRAWS = 1024, FEWEST_BEATS = 8 };

/* Heights are in standard deviations of the background. */
constexpr double BLINK_SMOOTHING = 0.04;
constexpr double BLINK_SPACING = 0.3;
constexpr double BLINK_HEIGHT = 5;
constexpr double QRS_SECONDS = 0.02;
constexpr double QRS_SURROUNDINGS = 0.12;
constexpr double BEAT_HEIGHT = 3.5;
constexpr double SHORTEST_BEAT = 0.3;
constexpr double LONGEST_BEAT = 1.7;
constexpr double BEAT_JITTER = 0.2;
constexpr double STEADY_SHARE = 0.75;

/* Adds `weight` times the centred moving average over about `seconds`. */
static void add_average(time_course course, double seconds, double weight, double *out) {
    int reach = (int)(seconds * course.rate / 2);
    double sum = 0;
    weight /= 2 * reach + 1;
    for (int t = -reach; t < course.count; t++) {
        sum += (t + reach < course.count ? course.values[t + reach] : 0) -
               (t > reach ? course.values[t - reach - 1] : 0);
        if (t >= 0)
            out[t] += weight * sum;
    }
}

/* Takes the median off, and returns the standard deviation that the quartiles imply. */
static double remove_background(double *values, int count) {
    double draws[BACKGROUND_DRAWS];
    int kept = MIN(count, BACKGROUND_DRAWS);
    for (int i = 0; i < kept; i++)
        draws[i] = values[(int)(fmod(i * 0.6180339887, 1) * count)];
    double median = median_of(draws, kept), upper = cubica_nth_least(draws, kept, 3 * kept / 4);
    for (int t = 0; t < count; t++)
        values[t] -= median;
    return (upper - cubica_nth_least(draws, kept, kept / 4)) / 1.349;
}

static double third_moment(const double *values, int count) {
    double sum = 0;
    for (int t = 0; t < count; t++)
        sum += values[t] * values[t] * values[t];
    return sum;
}

static void negate(double *values, int count) {
    cubica_scale((matrix){values, 1, count}, -1);
}

/* Peaks above the threshold, of which none has a higher one just before it. `at` may be null. */
static int find_peaks(const double *values, int count, double threshold, int spacing, int *at) {
    int found = 0, last = -1;
    for (int t = 1; t < count; t++) {
        if (values[t] <= threshold || values[t] < values[t - 1])
            continue;
        bool apart = last < 0 || t - last > spacing;
        found += apart;
        if (apart || values[t] > values[last])
            last = t;
        if (at)
            at[found - 1] = last;
    }
    return found;
}

static int *room_for_peaks(job *job, int count, int spacing) {
    return NEW(job, int, count / (spacing + 1) + 1);
}

slow_peaks cubica_find_slow_peaks(job *job, time_course course) {
    job_mark mark = cubica_mark(job);
    int count = course.count, spacing = (int)(BLINK_SPACING * course.rate);
    double *smooth = NEW(job, double, count);
    add_average(course, BLINK_SMOOTHING, 1, smooth);
    double threshold = BLINK_HEIGHT * remove_background(smooth, count);
    if (third_moment(smooth, count) < 0)
        negate(smooth, count);
    matrix row = {smooth, 1, count};
    double energy = cubica_inner(row, row);
    /* Where there is next to no background, the filter's undershoot would count as peaks. */
    threshold = MAX(threshold, 2 * sqrt(energy / count));

    int *at = room_for_peaks(job, count, spacing);
    slow_peaks peaks = {find_peaks(smooth, count, threshold, spacing, at)};
    double *widths = NEW(job, double, peaks.count + 1), *heights = NEW(job, double, peaks.count + 1);
    for (int i = 0, summed_to = 0; i < peaks.count; i++) {
        int from = at[i], to = at[i];
        while (from > 0 && smooth[from - 1] > smooth[at[i]] / 2)
            from--;
        while (to < count && smooth[to] > smooth[at[i]] / 2)
            to++;
        heights[i] = smooth[at[i]];
        widths[i] = (to - from) / course.rate;
        for (int t = MAX(at[i] - spacing, summed_to); t < MIN(at[i] + spacing, count); t++)
            peaks.share += square(smooth[t]) / energy;
        summed_to = at[i] + spacing;
    }
    peaks.seconds = median_of(widths, peaks.count);
    negate(smooth, count);
    /* The high-pass leaves a trough beside each blink, but one that is shallower than the blink is high. */
    peaks.opposite =
        find_peaks(smooth, count, fmax(threshold, 0.75 * median_of(heights, peaks.count)), spacing, nullptr);
    cubica_release(job, mark);
    return peaks;
}

/* The median of the highest values in windows that must each hold a beat. */
static double usual_peak(job *job, const double *values, int count, int window) {
    int windows = count / window;
    double *peaks = NEW(job, double, windows + 1);
    for (int i = 0; i < windows; i++)
        for (int t = i * window; t < (i + 1) * window; t++)
            peaks[i] = MAX(peaks[i], values[t]);
    return median_of(peaks, windows);
}

/* Sets the pace, and says whether steady beats fill most of the course. */
static bool is_steady(job *job, time_course course, beats *pulse) {
    if (pulse->count < FEWEST_BEATS)
        return false;
    double *gaps = NEW(job, double, pulse->count), steady = 0;
    for (int i = 0; i + 1 < pulse->count; i++) {
        gaps[i] = pulse->at[i + 1] - pulse->at[i];
        if (i > 0 && fabs(gaps[i] / gaps[i - 1] - 1) < BEAT_JITTER)
            steady += gaps[i];
    }
    double seconds = median_of(gaps, pulse->count - 1) / course.rate;
    pulse->a_minute = 60 / seconds;
    return steady > STEADY_SHARE * course.count && seconds < LONGEST_BEAT;
}

beats cubica_find_beats(job *job, time_course course) {
    int count = course.count, spacing = (int)(SHORTEST_BEAT * course.rate);
    beats pulse = {room_for_peaks(job, count, spacing)};
    job_mark mark = cubica_mark(job);
    double *sharp = NEW(job, double, count);
    add_average(course, QRS_SECONDS, 1, sharp);
    add_average(course, QRS_SURROUNDINGS, -1, sharp);
    double background = remove_background(sharp, count);
    int window = (int)(LONGEST_BEAT * course.rate);
    double upwards = usual_peak(job, sharp, count, window);
    negate(sharp, count);
    double downwards = usual_peak(job, sharp, count, window), height = MAX(upwards, downwards);
    if (upwards > downwards)
        negate(sharp, count);
    if (height > BEAT_HEIGHT * background)
        pulse.count = find_peaks(sharp, count, 0.6 * height, spacing, pulse.at);
    if (!is_steady(job, course, &pulse))
        pulse.count = 0;
    cubica_release(job, mark);
    return pulse;
}

double cubica_share_locked_to(job *job, time_course course, beats pulse) {
    job_mark mark = cubica_mark(job);
    int length = (int)(60 / pulse.a_minute * course.rate), used = 0;
    matrix sum = cubica_zeros(job, 1, length);
    double energy = 0;
    for (int i = 0; i < pulse.count; i++) {
        int start = pulse.at[i] - length / 3;
        if (start < 0 || start + length > course.count)
            continue;
        matrix beat = {(double *)course.values + start, 1, length};
        cubica_add_scaled(sum, 1, beat);
        energy += cubica_inner(beat, beat);
        used++;
    }
    /* Less each beat's product with itself, which even noise has. */
    double share = energy > 0 && used > 1 ? (cubica_inner(sum, sum) - energy) / ((used - 1) * energy) : 0;
    cubica_release(job, mark);
    return share;
}
