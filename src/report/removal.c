/* The signal before and after components are taken out. */
#include "linalg/order.h"
#include "report/charts.h"

#include <math.h>

enum { MOST_CHANNELS = 6, COLUMNS = 900, SAMPLES_WITHOUT_A_RATE = 2000, MOST_SAMPLES = 1 << 20 };

constexpr double SECONDS = 10;

static double removed_variance(const findings *f, int channel) {
    double variance = 0;
    for (int i = 0; i < f->components; i++)
        variance += f->removed[i] ? square(AT(f->patterns, i, channel)) : 0;
    return variance;
}

/* Each removed component's strongest channel, then those that lose the most, and last the one that loses the
 * least, which shows what is kept. */
static int *telling_channels(job *job, const findings *f, int count) {
    int channels = f->x.channels;
    double *loss = NEW(job, double, channels), total = 0;
    int calmest = 0;
    for (int channel = 0; channel < channels; channel++) {
        total += loss[channel] = removed_variance(f, channel);
        if (loss[channel] > 0 && (loss[channel] < loss[calmest] || loss[calmest] == 0))
            calmest = channel;
    }
    for (int i = 0; i < f->components; i++)
        if (f->removed[i])
            loss[*cubica_strongest(job, &AT(f->patterns, i, 0), channels, 1)] += total;
    int *order = cubica_strongest(job, loss, channels, count);
    for (int i = 0; i < count; i++)
        if (order[i] == calmest)
            return order;
    order[count - 1] = calmest;
    return order;
}

/* Rows of the channels as they are, followed by rows of the same channels cleaned. */
static row_source before_and_after(job *job, const findings *f, const cubica_signals *x, const int *channels,
                                   int count) {
    matrix unmixing = {(double *)cubica_model_unmixing(f->model), f->components, x->channels};
    matrix weights = cubica_zeros(job, 2 * count, x->channels);
    for (int row = 0; row < count; row++) {
        AT(weights, row, channels[row]) = AT(weights, count + row, channels[row]) = 1;
        for (int i = 0; i < f->components; i++)
            if (f->removed[i])
                cubica_add_scaled(matrix_rows(weights, count + row, 1), -AT(f->patterns, i, channels[row]),
                                  matrix_rows(unmixing, i, 1));
    }
    return (row_source){x, weights};
}

/* Lays each row on its median, as the offsets of an unfiltered recording would part before from after.
 * Returns the range that holds them all. */
static interval centre_envelopes(const row_profile *profiles, int rows, int columns) {
    interval range = {0, 0};
    for (int row = 0; row < rows; row++) {
        double median = median_of(profiles[row].draws, profiles[row].draw_count);
        for (interval *at = profiles[row].envelope; at < profiles[row].envelope + columns; at++) {
            *at = (interval){at->least - median, at->greatest - median};
            range = (interval){MIN(range.least, at->least), MAX(range.greatest, at->greatest)};
        }
    }
    return range;
}

void cubica_put_removal(page *page, const findings *f) {
    double wanted = f->x.sample_rate > 0 ? SECONDS * f->x.sample_rate : SAMPLES_WITHOUT_A_RATE;
    cubica_span span =
        cubica_liveliest_span(f, f->removed, (int64_t)fmin(fmax(wanted, COLUMNS), MOST_SAMPLES));
    cubica_signals x =
        cubica_slice(f->contents.original ? f->contents.original : &f->x, span.start, span.stop - span.start);
    int count = MIN(MOST_CHANNELS, x.channels), columns = (int)MIN(COLUMNS, x.samples);
    const int *channels = telling_channels(page->job, f, count);
    row_source source = before_and_after(page->job, f, &x, channels, count);
    const row_profile *profiles = cubica_profile_rows(
        page->job, &source, (profile_plan){.envelope_columns = columns, .draws = COLUMNS});
    interval range = centre_envelopes(profiles, 2 * count, columns);

    cubica_put(
        page,
        "<section id=removal><h2>Before and after</h2><p class=lead>The channels that change most, and "
        "last the one that changes least: <b class=before>before</b> and <b class=after>after</b>. Each "
        "strip is %.3g of the recording's units high.</p><div class='card strips'>",
        range.greatest - range.least);
    for (int row = 0; row < count; row++) {
        cubica_put(page, "<bdi>%s</bdi>", cubica_channel_text(page, &f->x, channels[row]));
        cubica_open_chart(page, "A channel before and after", columns - 1);
        cubica_put_band(page, "band before", profiles[row].envelope, columns, range);
        cubica_put_band(page, "band", profiles[count + row].envelope, columns, range);
        cubica_put(page, "</svg>");
    }
    cubica_put(page, "<span></span>");
    cubica_put_time_axis(page, &f->x, span);
    cubica_put(page, "</div></section>");
}
