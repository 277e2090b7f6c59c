/* Using a convolutive model. */
#include "engine/blocks.h"
#include "room/filter.h"
#include "room/room.h"

#include <complex.h>

static filter_bank empty_bank(job *job, const room_filters *model, int outputs, int inputs) {
    stft stft = cubica_hann_stft(job, model->frame_length, model->hop);
    return (filter_bank){stft, outputs,
                         cubica_new_tile(job, stft.wide, (int64_t)2 * outputs * inputs, stft.bins)};
}

static void set_gain(const filter_bank *bank, int inputs, int output, int input, int bin,
                     double complex gain) {
    int64_t row = filter_entry(bank->outputs, inputs, output, input);
    doubles(bank->matrix, row)[bin] = creal(gain);
    doubles(bank->matrix, row + 1)[bin] = cimag(gain);
}

static filter_bank bank_of(job *job, const room_filters *model, const double *matrices, int outputs,
                           int inputs) {
    filter_bank bank = empty_bank(job, model, outputs, inputs);
    const double complex *gain = (const double complex *)matrices;
    for (int bin = 0; bin < bank.stft.bins; bin++)
        for (int i = 0; i < outputs * inputs; i++)
            set_gain(&bank, inputs, i / inputs, i % inputs, bin, *gain++);
    return bank;
}

void cubica_room_transform(job *job, const room_filters *model, const cubica_signals *x,
                           const cubica_buffer *out) {
    filter_bank bank = bank_of(job, model, model->filters, model->components, model->channels);
    bank.input_mean = model->mean;
    cubica_apply_filters(job, &bank, x, out);
}

void cubica_room_inverse_transform(job *job, const room_filters *model, const cubica_signals *sources,
                                   const cubica_buffer *out) {
    filter_bank bank = bank_of(job, model, model->responses, model->channels, model->components);
    bank.output_mean = model->mean;
    cubica_apply_filters(job, &bank, sources, out);
}

void cubica_room_remove(job *job, const room_filters *model, const cubica_signals *x, const bool *removed,
                        const cubica_buffer *out) {
    const int n = model->channels, components = model->components;
    filter_bank bank = empty_bank(job, model, n, n);
    const double complex *filters = (const double complex *)model->filters;
    const double complex *responses = (const double complex *)model->responses;
    for (int bin = 0; bin < bank.stft.bins; bin++) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                double complex gain = i == j;
                for (int k = 0; k < components; k++)
                    gain -= removed[k] ? responses[i * components + k] * filters[k * n + j] : 0;
                set_gain(&bank, n, i, j, bin, gain);
            }
        filters += (ptrdiff_t)n * components;
        responses += (ptrdiff_t)n * components;
    }
    bank.input_mean = bank.output_mean = model->mean;
    cubica_apply_filters(job, &bank, x, out);
}
