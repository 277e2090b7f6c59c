#include "prepare/screen.h"

#include "engine/passes.h"
#include "prepare/histogram.h"

#include <inttypes.h>
#include <math.h>

enum { SHORTEST_SILENCE = 32, MOST_FAR_SAMPLES = 4096, WIDEST_MARGIN = 50 };

/* In median radii of the white samples: where a sample is far, and how closely a repeated event lines up. */
constexpr double FAR = 12;
constexpr double LINES_UP = 4;

/* More far samples than this are the sources' own heavy tails. */
constexpr double MOST_FAR_SHARE = 0.02;

typedef struct {
    cubica_span *runs; /* of positions */
    int count;
    int64_t samples;
} marks;

static marks find_marks(job *job, const dataset *data, int kind, double limit) {
    const double *sums =
        cubica_run_pass(job, data, &(pass){PASS_MARKS, kind, .parameters = {&limit, 1, 1}}).values;
    marks found = {NEW(job, cubica_span, sums[RUN_COUNT]), (int)sums[RUN_COUNT], (int64_t)sums[MARKED]};
    for (int i = 0; i < found.count; i++)
        found.runs[i] = (cubica_span){(int64_t)sums[FIRST_RUN + 2 * i], (int64_t)sums[FIRST_RUN + 2 * i + 1]};
    return found;
}

static int64_t span_length(cubica_span span) {
    return span.stop - span.start;
}

/* One a row. */
static matrix samples_in(job *job, const dataset *data, const cubica_span *runs, int count) {
    return cubica_transposed(
        job, cubica_copy_samples(job, data, cubica_select_positions(job, &data->selected, runs, count)));
}

/* Leaves the runs out, unless that would lose a dimension: then they are all there is of some source. */
static bool leave_out(job *job, screening *screened, marks marked) {
    const dataset *white = &screened->rest.white;
    cubica_span *spans = NEW(job, cubica_span, screened->count + marked.count),
                *added = spans + screened->count;
    for (int64_t i = 0; i < screened->count; i++)
        spans[i] = screened->spans[i];
    for (int i = 0; i < marked.count; i++)
        added[i] = (cubica_span){cubica_sample_at(&white->selected, marked.runs[i].start),
                                 cubica_sample_at(&white->selected, marked.runs[i].stop - 1) + 1};
    selection rest = cubica_select_except(job, &white->selected, added, marked.count);
    if (marked.count == 0 ||
        rest.samples < MAX(20 * (int64_t)white->x->channels, dataset_samples(white) / 100))
        return false;
    survey survey = cubica_survey_channels(job, white->x, rest);
    if (cubica_largest_entry(survey.covariance) == 0)
        return false;
    prepared prepared = cubica_prepare(job, &survey, white->precision, NEW(job, remarks, 1));
    if (dataset_rows(&prepared.white) != dataset_rows(white))
        return false;
    *screened = (screening){prepared, spans, screened->count + marked.count};
    return true;
}

/* Silence is stillness at one level. Sources that rest at several, as square waves do, are signal. */
static marks find_silence(job *job, const prepared *whole) {
    const dataset *data = &whole->white;
    marks still =
        find_marks(job, &whole->survey.centred, MARK_STILL, SHORTEST_SILENCE); /* spares a product */
    if (still.count == 0)
        return still;
    cubica_span *starts = NEW(job, cubica_span, still.count);
    int longest = 0;
    for (int run = 0; run < still.count; run++) {
        starts[run] = (cubica_span){still.runs[run].start, still.runs[run].start + 1};
        longest = span_length(still.runs[run]) > span_length(still.runs[longest]) ? run : longest;
    }
    matrix levels = samples_in(job, data, starts, still.count);
    int64_t elsewhere = 0;
    for (int run = 0; run < still.count; run++) {
        matrix gap = cubica_clone(job, matrix_rows(levels, run, 1));
        cubica_add_scaled(gap, -1, matrix_rows(levels, longest, 1));
        elsewhere += cubica_largest_entry(gap) > 1e-6 ? span_length(still.runs[run]) : 0;
    }
    return elsewhere > still.samples / 4 ? (marks){} : still;
}

/* The median of |z|^2; or 0 if no sample is far, or too many are. */
static double typical_square_radius(job *job, const dataset *data) {
    double axis[2] = {0, dataset_rows(data) / 4.0};
    const double *counts = cubica_run_pass(job, data, &(pass){PASS_RADII, .parameters = {axis, 1, 2}}).values;
    histogram h = {counts, axis[0], axis[1], (double)dataset_samples(data)};
    double median = bin_edge(&h, quantile_bin(&h, 0.5) + 1), far = 0;
    for (int bin = HISTOGRAM_BINS - 1; bin_edge(&h, bin + 1) > FAR * FAR * median; bin--)
        far += counts[bin];
    return far > 0 && far <= fmin(MOST_FAR_SHARE * h.total, MOST_FAR_SAMPLES) ? median : 0;
}

/* Each run's largest sample, one a row. */
static matrix peaks_of(job *job, const dataset *data, marks far) {
    matrix samples = samples_in(job, data, far.runs, far.count);
    matrix peaks = cubica_zeros(job, far.count, samples.columns);
    for (int run = 0, next = 0; run < far.count; run++) {
        matrix peak = matrix_rows(peaks, run, 1);
        for (int64_t t = far.runs[run].start; t < far.runs[run].stop; t++) {
            matrix sample = matrix_rows(samples, next++, 1);
            if (cubica_inner(sample, sample) > cubica_inner(peak, peak))
                cubica_assign(peak, sample);
        }
    }
    return peaks;
}

/* A sparse source, such as a blink, strikes again and again along its one direction. */
static bool recurs(marks far, matrix products, int run, double typical) {
    for (int other = 0; other < products.rows; other++) {
        double own = AT(products, run, run), its = AT(products, other, other);
        double off_line = fmin(own, its) - square(AT(products, run, other)) / fmax(own, its);
        bool apart = llabs(far.runs[other].start - far.runs[run].start) > 2 * (int64_t)WIDEST_MARGIN;
        if (apart && off_line < LINES_UP * LINES_UP * typical)
            return true;
    }
    return false;
}

/* The runs that do not recur, each widened: a pop dies away more slowly than it stays far. */
static marks wild_runs(job *job, const dataset *data, marks far, double typical) {
    matrix peaks = peaks_of(job, data, far), products = cubica_times_transposed(job, peaks, peaks);
    marks wild = {NEW(job, cubica_span, far.count)};
    for (int run = 0; run < far.count; run++) {
        if (recurs(far, products, run, typical))
            continue;
        int64_t margin = MIN(WIDEST_MARGIN, 3 * (span_length(far.runs[run]) - 1));
        cubica_span span = {MAX(far.runs[run].start - margin, 0),
                            MIN(far.runs[run].stop + margin, dataset_samples(data))};
        while (wild.count > 0 && span.start <= wild.runs[wild.count - 1].stop) {
            wild.count--;
            span = (cubica_span){MIN(span.start, wild.runs[wild.count].start),
                                 MAX(span.stop, wild.runs[wild.count].stop)};
        }
        wild.runs[wild.count++] = span;
    }
    return wild;
}

/* Wild samples inflate the covariance and so hide each other. They are judged by the whitening of the rest.
 */
static marks find_wild(job *job, const screening *screened) {
    const dataset *white = &screened->rest.white;
    double typical = typical_square_radius(job, white);
    screening bulk = *screened;
    if (typical == 0 || !leave_out(job, &bulk, find_marks(job, white, MARK_FAR, FAR * FAR * typical)))
        return (marks){};
    dataset judged = dataset_of(&bulk.rest.white, white->selected);
    typical = typical_square_radius(job, &judged);
    marks far = typical > 0 ? find_marks(job, &judged, MARK_FAR, FAR * FAR * typical) : (marks){};
    return far.count > 0 && far.count < MOST_RUNS ? wild_runs(job, &judged, far, typical) : (marks){};
}

static void leave_out_and_say(job *job, screening *screened, marks marked, const char *what,
                              remarks *remarks) {
    const cubica_signals *x = screened->rest.white.x;
    int64_t before = dataset_samples(&screened->rest.white), first = screened->count;
    if (!leave_out(job, screened, marked))
        return;
    const int64_t samples = before - dataset_samples(&screened->rest.white);
    cubica_remark(remarks, nullptr,
                  "%" PRId64 " sample%s %s %s left out of the fit, in %d place%s from sample %" PRId64 " on",
                  samples, plural(samples), what, samples == 1 ? "was" : "were", marked.count,
                  plural(marked.count), screened->spans[first].start + x->count_from);
}

screening cubica_screen(job *job, const prepared *whole, remarks *remarks) {
    screening screened = {*whole};
    leave_out_and_say(job, &screened, find_silence(job, whole), "of digital silence", remarks);
    leave_out_and_say(job, &screened, find_wild(job, &screened), "around wild values that do not recur",
                      remarks);
    cubica_sort_spans(screened.spans, screened.count);
    return screened;
}

prepared cubica_extend_basis(job *job, const prepared *part, const prepared *whole) {
    prepared extended = *whole;
    extended.white.whitening = cubica_clone(job, part->white.whitening);
    extended.colouring = cubica_clone(job, part->colouring);
    for (int c = 0; c < extended.colouring.rows; c++) {
        double ratio = part->white.scale[c] / whole->white.scale[c];
        for (int i = 0; i < extended.colouring.columns; i++) {
            AT(extended.white.whitening, i, c) *= ratio;
            AT(extended.colouring, c, i) /= ratio;
        }
    }
    dataset precise = dataset_of(&extended.white, extended.white.selected);
    precise.precision = DOUBLE;
    extended.covariance = cubica_second_moments(job, &precise, (matrix){});
    return extended;
}
