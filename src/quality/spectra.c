#include "quality/spectra.h"

#include "linalg/fourier.h"

#include <math.h>

enum { SHORTEST_FRAME = 32, LONGEST_FRAME = 1 << 16, ENOUGH_FRAMES = 256 };

int cubica_frame_length(double samples) {
    int length = SHORTEST_FRAME;
    while (length < samples && length < LONGEST_FRAME)
        length *= 2;
    return length;
}

static void centre_and_taper(double *frame, const double *window, int count) {
    double mean = 0;
    for (int t = 0; t < count; t++)
        mean += frame[t];
    mean /= count;
    for (int t = 0; t < count; t++)
        frame[t] = (frame[t] - mean) * window[t];
}

matrix cubica_power_spectra(job *job, const row_source *source, cubica_span span, int length, int columns) {
    int rows = row_count(source), bins = length / 2 + 1;
    matrix powers = cubica_zeros(job, rows * columns, bins);
    job_mark mark = cubica_mark(job);
    const kernels *wide = cubica_kernels(DOUBLE);
    fourier_tables tables = cubica_fourier_tables(job, length);
    tile frame = new_rows(job, rows, length), re = new_rows(job, rows, bins), im = new_rows(job, rows, bins);
    void *scratch = cubica_allocate(job, fourier_scratch_bytes(length), 1);

    int count = (int)MIN(length, span.stop - span.start);
    int64_t slack = span.stop - span.start - count;
    int frames = (int)round_up(MIN(ceil_div(2 * slack, count) + 1, ENOUGH_FRAMES), columns);
    double *window = NEW(job, double, count);
    for (int t = 0; t < count; t++)
        window[t] = square(sin(M_PI * (t + 0.5) / count));
    for (int f = 0; f < frames; f++) {
        cubica_read_rows(job, source, span.start + slack * f / MAX(frames - 1, 1), count, frame);
        for (int row = 0; row < rows; row++)
            centre_and_taper(row_of(frame, row), window, count);
        wide->fourier(&tables, frame, rows, re, im, scratch);
        for (int row = 0; row < rows; row++) {
            double *sums = &AT(powers, row * columns + f * columns / frames, 0);
            for (int k = 0; k < bins; k++)
                sums[k] += square(row_of(re, row)[k]) + square(row_of(im, row)[k]);
        }
        cubica_poll_at(job, f + 1, frames);
    }
    cubica_release(job, mark);
    return powers;
}
