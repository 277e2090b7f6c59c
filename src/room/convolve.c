/* Sources through impulse responses, by overlap-add. */
#include "cubica/room.h"
#include "engine/blocks.h"
#include "room/filter.h"

#include <inttypes.h>
#include <string.h>

enum { SHORTEST_BLOCK = 1024, LONGEST_RESPONSE = 1 << 21 };

/* Taps past the sources' length reach no output, and do not count. */
static int64_t checked_taps(job *job, const cubica_signals *sources, const cubica_signals *responses) {
    if (!responses)
        cubica_fail(job, CUBICA_BAD_INPUT, "there are no impulse responses");
    int64_t taps = 1;
    for (int k = 0; k < sources->channels; k++) {
        const cubica_signals *response = &responses[k];
        int number = k + sources->count_from;
        cubica_check_view(job, response);
        if (response->samples == 0)
            cubica_fail(job, CUBICA_BAD_INPUT, "impulse response %d is empty", number);
        if (response->channels != responses->channels)
            cubica_fail(job, CUBICA_BAD_INPUT,
                        "impulse response %d has %d channels and the first has %d; each needs one for every "
                        "microphone",
                        number, response->channels, responses->channels);
        if (response->sample_rate > 0 && sources->sample_rate > 0 &&
            response->sample_rate != sources->sample_rate)
            cubica_fail(
                job, CUBICA_BAD_INPUT,
                "impulse response %d is sampled at %g Hz and the sources at %g Hz; resample one of them",
                number, response->sample_rate, sources->sample_rate);
        taps = MAX(taps, MIN(response->samples, sources->samples));
        if (taps > LONGEST_RESPONSE)
            cubica_fail(job, CUBICA_BAD_INPUT, "impulse response %d has %" PRId64 " samples; the limit is %d",
                        number, response->samples, LONGEST_RESPONSE);
    }
    return taps;
}

static void transform_response(job *job, const filter_bank *bank, const cubica_signals *response, int source,
                               int sources, const stft_scratch *scratch) {
    const stft *stft = &bank->stft;
    job_mark mark = cubica_mark(job);
    tile taps = cubica_load_stretch(job, response, 0);
    for (int m = 0; m < bank->outputs; m++) {
        stft_input input = {doubles(taps, m), response->samples, 0, 1};
        cubica_analyse(stft, input, &(int64_t){}, 1, scratch, 0);
        for (int part = 0; part < 2; part++)
            memcpy(doubles(bank->matrix, filter_entry(bank->outputs, sources, m, source) + part),
                   plane(scratch->spectra, part).values, stft->bins * sizeof(double));
    }
    cubica_release(job, mark);
}

static void convolve(job *job, const cubica_signals *sources, const cubica_signals *responses,
                     const cubica_buffer *microphones) {
    cubica_check_view(job, sources);
    cubica_check_buffer(job, microphones);
    int64_t taps = checked_taps(job, sources, responses);
    int length = cubica_fourier_length(2 * MAX(taps, SHORTEST_BLOCK));
    double need =
        (double)sizeof(double) * length * responses->channels * (sources->channels + 2 * FRAME_BATCH);
    double budget = (double)cubica_memory_budget(job);
    if (need > budget)
        cubica_fail(job, CUBICA_NO_MEMORY,
                    "these impulse responses need %.1f MB of memory and %.1f MB are allowed; shorten them",
                    need / 1e6, budget / 1e6);
    cubica_begin_stage(job, "convolving");
    filter_bank bank = {cubica_block_stft(job, length, length - (int)taps), responses->channels};
    bank.matrix =
        cubica_new_tile(job, bank.stft.wide, (int64_t)2 * bank.outputs * sources->channels, bank.stft.bins);

    job_mark mark = cubica_mark(job);
    const stft_scratch *scratch = cubica_stft_scratch(job, &bank.stft, 1, 1);
    for (int k = 0; k < sources->channels; k++) {
        cubica_signals response = cubica_slice(&responses[k], 0, MIN(responses[k].samples, taps));
        transform_response(job, &bank, &response, k, sources->channels, scratch);
    }
    cubica_release(job, mark);
    cubica_apply_filters(job, &bank, sources, microphones);
}

cubica_status cubica_convolve(const cubica_signals *sources, const cubica_signals *responses,
                              const cubica_buffer *microphones, const cubica_options *options,
                              cubica_error *error) {
    RETURN_JOB(options, error, convolve, sources, responses, microphones);
}
