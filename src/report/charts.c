#include "report/charts.h"

#include <math.h>
#include <string.h>

enum {
    SPECTRUM_POINTS = 128,
    SPECTROGRAM_ROWS = 96,
    LETTERS_UNDER_BARS = 24,
    MOST_BARS = 256,
    STRONGEST_NAMED = 3
};

constexpr double SPECTRUM_DECIBELS = 60;
constexpr double SPECTROGRAM_DECIBELS = 70;
constexpr double LOWEST_HEARD_HZ = 30;
constexpr double HIGHEST_SPECTROGRAM_HZ = 8000;
constexpr double HIGHEST_EEG_HZ = 100;

const char *cubica_channel_text(page *page, const cubica_signals *x, int channel) {
    if (x->names && x->names[channel] && *x->names[channel])
        return cubica_escaped(page, cubica_unpadded(page->job, x->names[channel]));
    return cubica_print(page->job, "%d", channel + x->count_from);
}

int *cubica_strongest(job *job, const double *values, int total, int count) {
    int *order = NEW(job, int, count + 1);
    for (int i = 0; i < total; i++) {
        int place = MIN(i, count);
        for (; place > 0 && fabs(values[i]) > fabs(values[order[place - 1]]); place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return order;
}

void cubica_open_chart(page *page, const char *description, int width) {
    cubica_put(page,
               "<svg class=chart role=img aria-label='%s' viewBox='0 0 %d %d' preserveAspectRatio=none>",
               description, width, CHART_HEIGHT);
}

static void open_figure(page *page, const char *style, const char *title, const char *detail) {
    cubica_put(page, "<figure class=%s><figcaption>%s <span>%s</span></figcaption>", style, title, detail);
}

static int depth_of(double value, interval range) {
    double height =
        range.greatest > range.least ? (value - range.least) / (range.greatest - range.least) : 0.5;
    return (int)lround((1 - fmin(fmax(height, 0), 1)) * CHART_HEIGHT);
}

void cubica_put_band(page *page, const char *style, const interval *envelope, int columns, interval range) {
    cubica_put(page, "<path class='%s' d='M", style);
    for (int i = 0; i < columns; i++)
        cubica_put(page, "%d %d ", i, depth_of(envelope[i].greatest, range));
    for (int i = columns - 1; i >= 0; i--)
        cubica_put(page, "%d %d ", i, depth_of(envelope[i].least, range));
    cubica_put(page, "z'/>");
}

/* A line through the values, with the area below it if `filled`. */
static void put_curve(page *page, const double *values, int count, interval range, bool filled) {
    cubica_put(page, "<path class=%s d='M", filled ? "area" : "guide");
    for (int i = 0; i < count; i++)
        cubica_put(page, "%d %d ", i, depth_of(values[i], range));
    if (filled) /* out of sight, so that only the top is outlined */
        cubica_put(page, "h9V%dH-9V%dz", 2 * CHART_HEIGHT, depth_of(values[0], range));
    cubica_put(page, "'/>");
}

static void put_tick(page *page, double place, double value, const char *unit) {
    if (place > 0.03 && place < 0.97)
        cubica_put(page, "<i style='left:%ld%%'>%.10g%s</i>", lround(100 * place), value, unit);
}

/* Two to five round values. */
static void put_axis(page *page, double from, double to, const char *unit) {
    double least = (to - from) / 5, step = pow(10, floor(log10(least)));
    step *= least <= step ? 1 : least <= 2 * step ? 2 : least <= 5 * step ? 5 : 10;
    cubica_put(page, "<div class=axis>");
    for (int i = 0; i <= 5; i++) {
        double value = (ceil(from / step) + i) * step;
        put_tick(page, (value - from) / (to - from), value + 0.0, unit);
    }
    cubica_put(page, "</div>");
}

void cubica_put_time_axis(page *page, const cubica_signals *x, cubica_span span) {
    double rate = x->sample_rate;
    bool minutes = (double)(span.stop - span.start) > 600 * rate;
    double samples = rate > 0 ? rate * (minutes ? 60 : 1) : 1;
    put_axis(page, (double)span.start / samples, (double)span.stop / samples,
             rate > 0 ? (minutes ? " min" : " s") : "");
}

void cubica_put_waveform(page *page, const findings *f, int component) {
    const row_profile *profile = &f->profiles[component];
    open_figure(page, "waveform", "Waveform", f->x.sample_rate > 0 ? "" : "by sample");
    cubica_open_chart(page, "Waveform", f->waveform_columns - 1);
    cubica_put_band(page, "band", profile->envelope, f->waveform_columns,
                    (interval){profile->statistics.least, profile->statistics.greatest});
    cubica_put(page, "</svg>");
    cubica_put_time_axis(page, &f->x, (cubica_span){0, f->x.samples});
    cubica_put(page, "</figure>");
}

void cubica_put_density(page *page, const findings *f, int component) {
    const double *density = f->profiles[component].density;
    double gaussian[DENSITY_BINS], peak = 0;
    for (int i = 0; i < DENSITY_BINS; i++) {
        gaussian[i] = exp(-square(((2.0 * i + 1) / DENSITY_BINS - 1) * DENSITY_REACH) / 2) / sqrt(2 * M_PI);
        peak = fmax(peak, fmax(gaussian[i], density[i]));
    }
    open_figure(page, "density", "Density", "and Gaussian");
    cubica_open_chart(page, "Density beside a Gaussian", DENSITY_BINS - 1);
    put_curve(page, density, DENSITY_BINS, (interval){0, 1.05 * peak}, true);
    put_curve(page, gaussian, DENSITY_BINS, (interval){0, 1.05 * peak}, false);
    cubica_put(page, "</svg>");
    double reach = DENSITY_REACH * (1 - 1.0 / DENSITY_BINS);
    put_axis(page, -reach, reach, "σ");
    cubica_put(page, "</figure>");
}

/* The greatest power, in dB, between two frequencies given as parts of the highest. Keeps narrow lines. */
static double peak_between(const double *powers, int bins, double from, double to) {
    int first = (int)MIN(MAX(lround(from * (bins - 1)), 1), bins - 1);
    double peak = MAX(powers[first], 1e-300);
    for (int k = first; k < MIN(lround(to * (bins - 1)), bins); k++)
        peak = MAX(peak, powers[k]);
    return 10 * log10(peak);
}

void cubica_put_spectrum(page *page, const findings *f, int component) {
    double nyquist = f->x.sample_rate > 0 ? f->x.sample_rate / 2 : 0.5;
    double top = f->head.count ? MIN(HIGHEST_EEG_HZ / nyquist, 1) : 1, bottom = LOWEST_HEARD_HZ / nyquist;
    bool octaves = f->sources.rows > 0;
    double levels[SPECTRUM_POINTS], peak = -INFINITY;
    for (int i = 0; i < SPECTRUM_POINTS; i++) {
        double from = (i - 0.5) / (SPECTRUM_POINTS - 1), to = (i + 0.5) / (SPECTRUM_POINTS - 1);
        levels[i] = peak_between(&AT(f->spectra, component, 0), f->spectra.columns,
                                 octaves ? pow(bottom, 1 - from) : from * top,
                                 octaves ? pow(bottom, 1 - to) : to * top);
        peak = MAX(peak, levels[i]);
    }
    open_figure(
        page, "spectrum", "Spectrum",
        cubica_print(page->job, "top %.0f dB%s", SPECTRUM_DECIBELS, f->x.sample_rate > 0 ? ", Hz" : ""));
    cubica_open_chart(page, "Power spectrum", SPECTRUM_POINTS - 1);
    put_curve(page, levels, SPECTRUM_POINTS, (interval){peak + 3 - SPECTRUM_DECIBELS, peak + 3}, true);
    cubica_put(page, "</svg>");
    if (octaves) {
        cubica_put(page, "<div class=axis>");
        for (int hertz = 100; hertz < nyquist; hertz *= 10)
            put_tick(page, 1 - log(hertz / nyquist) / log(bottom), hertz < 1000 ? hertz : hertz / 1e3,
                     hertz < 1000 ? "" : "k");
        cubica_put(page, "</div>");
    } else
        put_axis(page, 0, top * nyquist, "");
    cubica_put(page, "</figure>");
}

/* Where channels outnumber bars, each bar shows the strongest of its neighbours. */
static void put_bars(page *page, const double *weights, int channels) {
    int bars = MIN(channels, MOST_BARS);
    double largest = cubica_largest_entry((matrix){(double *)weights, 1, channels});
    cubica_open_chart(page, "Mixing weights", 10 * bars);
    for (int sign = 1; sign >= -1; sign -= 2) {
        cubica_put(page, "<path class=%s d='", sign > 0 ? "plus" : "minus");
        for (int bar = 0; bar < bars; bar++) {
            double weight = 0;
            for (int i = bar * channels / bars; i < (bar + 1) * channels / bars; i++)
                weight = fabs(weights[i]) > fabs(weight) ? weights[i] : weight;
            int depth = depth_of(weight, (interval){-1.1 * largest, 1.1 * largest});
            if (weight * sign > 0 && depth != CHART_HEIGHT / 2)
                cubica_put(page, "M%d %dV%dh6V%d", 10 * bar + 2, CHART_HEIGHT / 2, depth, CHART_HEIGHT / 2);
        }
        cubica_put(page, "'/>");
    }
    cubica_put(page, "<path class=guide d='M0 %dH%d'/></svg>", CHART_HEIGHT / 2, 10 * bars);
}

static bool names_fit_under_bars(const cubica_signals *x) {
    size_t longest = 2;
    for (int i = 0; x->names && i < x->channels; i++)
        longest = MAX(longest, x->names[i] ? strlen(x->names[i]) : 0);
    return (longest + 1) * x->channels <= LETTERS_UNDER_BARS;
}

void cubica_put_weights(page *page, const findings *f, int component) {
    const double *weights = &AT(f->patterns, component, 0);
    int channels = f->x.channels;
    open_figure(page, "weights", f->head.count ? "Scalp map" : "Mixing weights", "");
    if (f->head.count)
        cubica_put_scalp_map(page, component);
    else
        put_bars(page, weights, channels);
    if (!f->head.count && names_fit_under_bars(&f->x)) {
        cubica_put(page, "<div class=names>");
        for (int i = 0; i < channels; i++) {
            const char *name = cubica_channel_text(page, &f->x, i);
            cubica_put(page, "<bdi title='%s: %.4g'>%s</bdi>", name, weights[i], name);
        }
    } else {
        const int *order = cubica_strongest(page->job, weights, channels, STRONGEST_NAMED);
        cubica_put(page, "<div class=most>most in");
        for (int i = 0; i < MIN(channels, STRONGEST_NAMED); i++)
            cubica_put(page, "%s <bdi>%s</bdi>", i ? "," : "", cubica_channel_text(page, &f->x, order[i]));
    }
    cubica_put(page, "</div></figure>");
}

void cubica_put_clip(page *page, const findings *f, const clips *from, int row) {
    double nyquist = f->x.sample_rate / 2, top = MIN(HIGHEST_SPECTROGRAM_HZ / nyquist, 1), peak = -INFINITY;
    double *levels = NEW(page->job, double, (size_t)SPECTROGRAM_ROWS *SPECTROGRAM_COLUMNS);
    for (int i = 0; i < SPECTROGRAM_ROWS * SPECTROGRAM_COLUMNS; i++) {
        int band = i / SPECTROGRAM_COLUMNS, column = i % SPECTROGRAM_COLUMNS;
        levels[i] = peak_between(&AT(from->spectrograms, row * SPECTROGRAM_COLUMNS + column, 0),
                                 from->spectrograms.columns, top * band / SPECTROGRAM_ROWS,
                                 top * (band + 1) / SPECTROGRAM_ROWS);
        peak = MAX(peak, levels[i]);
    }
    peak = MAX(peak, -2000); /* silence is dark */
    for (int i = 0; i < SPECTROGRAM_ROWS * SPECTROGRAM_COLUMNS; i++)
        levels[i] = 1 + (levels[i] - peak) / SPECTROGRAM_DECIBELS;
    open_figure(page, "clip", "Spectrogram", cubica_print(page->job, "0 to %.3g kHz", top * nyquist / 1e3));
    cubica_put(page, "<img class=chart alt=Spectrogram src='");
    cubica_put_image(page, levels, SPECTROGRAM_COLUMNS, SPECTROGRAM_ROWS, HEAT_COLOURS);
    cubica_put(page, "'>");
    cubica_put_time_axis(page, &f->x, f->heard);
    cubica_put(page, "<audio controls preload=metadata src='");
    cubica_put_sound(page, row_of(from->samples, row), (int)(f->heard.stop - f->heard.start),
                     f->x.sample_rate);
    cubica_put(page, "'></audio></figure>");
}
