/* The report's figures. They stretch to any width, so their labels are HTML beside the SVG. */
#ifndef CUBICA_REPORT_CHARTS_H
#define CUBICA_REPORT_CHARTS_H

#include "report/findings.h"
#include "report/page.h"

/* A channel's name or number, escaped. */
const char *cubica_channel_text(page *page, const cubica_signals *x, int channel);

/* The `count` greatest of `values` by size, greatest first. */
int *cubica_strongest(job *job, const double *values, int total, int count);

/* Opens an SVG whose coordinates run from 0 to `width` and down from 0 to CHART_HEIGHT. */
enum { CHART_HEIGHT = 200 };
void cubica_open_chart(page *page, const char *description, int width);
void cubica_put_band(page *page, const char *style, const interval *envelope, int columns, interval range);
void cubica_put_time_axis(page *page, const cubica_signals *x, cubica_span span);

void cubica_put_waveform(page *page, const findings *f, int component);
void cubica_put_density(page *page, const findings *f, int component);
void cubica_put_spectrum(page *page, const findings *f, int component);
void cubica_put_weights(page *page, const findings *f, int component);
/* A spectrogram and a player. */
void cubica_put_clip(page *page, const findings *f, const clips *from, int row);

/* In scalp_maps.c. The maps are defined once, and can then be shown any number of times. */
void cubica_define_scalp_maps(page *page, const findings *f);
void cubica_put_scalp_map(page *page, int component);

/* In removal.c: the channels that change most, before and after. */
void cubica_put_removal(page *page, const findings *f);

#endif
