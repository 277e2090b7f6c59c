#include "room/filter.h"

#include "engine/blocks.h"

#include <string.h>

enum { VALUES_A_STRETCH = 1 << 19 };

/* Frame f covers samples f hop - lead onwards, so that sample 0 lies under as many frames as any other. */
typedef struct {
    const filter_bank *bank;
    int inputs, frames; /* of this stretch */
    tile samples;
    int64_t sample_count, first_start; /* the first frame's start among `samples` */
    const stft_scratch *scratch;
    tile *pieces; /* each batch's overlapped frames */
} stretch;

static int64_t piece_length(const stft *stft) {
    return (int64_t)(FRAME_BATCH - 1) * stft->hop + stft->reach;
}

static void add_planes(planes from, planes to, int count, int frames, int bins) {
    for (int p = 0; p < count; p++)
        for (int frame = 0; frame < frames; frame++)
            for (int bin = 0; bin < bins; bin++)
                doubles(plane(to, p), frame)[bin] += doubles(plane(from, p), frame)[bin];
}

/* The scratch has the outputs' channels first; a second block of inputs and later ones go after them. */
static void filter_batch(void *context, int64_t batch, int thread) {
    const stretch *part = context;
    const filter_bank *bank = part->bank;
    const stft *stft = &bank->stft;
    const stft_scratch *scratch = &part->scratch[thread];
    int frames = (int)MIN(FRAME_BATCH, part->frames - batch * FRAME_BATCH);
    int64_t starts[FRAME_BATCH];
    for (int frame = 0; frame < frames; frame++)
        starts[frame] = part->first_start + (batch * FRAME_BATCH + frame) * stft->hop;

    for (int first = 0; first < part->inputs; first += MAX_MICROPHONES) {
        int width = MIN(MAX_MICROPHONES, part->inputs - first), place = first ? bank->outputs : 0;
        for (int i = 0; i < width; i++) {
            stft_input input = {doubles(part->samples, first + i), part->sample_count,
                                bank->input_mean ? bank->input_mean[first + i] : 0, 1};
            cubica_analyse(stft, input, starts, frames, scratch, place + i);
        }
        planes spectra = planes_from(scratch->spectra, 2 * place);
        tile block = tile_from(bank->matrix, filter_entry(bank->outputs, part->inputs, 0, first));
        stft->wide->room->mix(block, bank->outputs, width, spectra, spectra, frames, stft->bins);
        if (first)
            add_planes(spectra, scratch->spectra, 2 * bank->outputs, frames, stft->bins);
    }
    for (int output = 0; output < bank->outputs; output++) {
        double *piece = doubles(part->pieces[batch], output);
        memset(piece, 0, piece_length(stft) * sizeof *piece);
        cubica_synthesise(stft, scratch, output, frames, piece);
    }
}

/* Adds the batch to what earlier ones left in `pending`, writes the samples that no later frame reaches,
 * and moves the rest to the front. `start` is the batch's first sample, and may be negative. */
static void emit_batch(const filter_bank *bank, tile piece, tile pending, int64_t start, int64_t samples,
                       const cubica_buffer *out) {
    const stft *stft = &bank->stft;
    int64_t step = (int64_t)FRAME_BATCH * stft->hop, tail = piece_length(stft) - step;
    for (int output = 0; output < bank->outputs; output++) {
        double *sum = doubles(piece, output), *left = doubles(pending, output);
        for (int64_t t = 0; t < tail; t++)
            sum[t] += left[t];
        memcpy(left, sum + step, tail * sizeof *left);
        for (int64_t t = 0; bank->output_mean && t < step; t++)
            sum[t] += bank->output_mean[output];
    }
    int64_t first = MAX(start, 0), stop = MIN(start + step, samples);
    if (first >= stop)
        return;
    cubica_buffer rest = buffer_from(out, first);
    tile finished = {doubles(piece, 0) + (first - start), piece.stride};
    stft->wide->store(finished, bank->outputs, (int)(stop - first), &rest);
}

void cubica_apply_filters(job *job, const filter_bank *bank, const cubica_signals *x,
                          const cubica_buffer *out) {
    const stft *stft = &bank->stft;
    int64_t lead = round_up(stft->window, stft->hop) - stft->hop, step = (int64_t)FRAME_BATCH * stft->hop;
    int64_t frames = x->samples ? ceil_div(lead + x->samples, stft->hop) : 0;
    int widest = MAX(bank->outputs, MIN(x->channels, MAX_MICROPHONES));
    int64_t batches = MAX(job->threads, VALUES_A_STRETCH / (step * MAX(widest, x->channels)));
    batches = MIN(batches, ceil_div(frames, FRAME_BATCH));
    double work = frame_work(stft) * (double)(batches * FRAME_BATCH * (x->channels + bank->outputs));

    stretch part = {bank, x->channels, .pieces = NEW(job, tile, batches)};
    part.scratch =
        cubica_stft_scratch(job, stft, widest + (x->channels > MAX_MICROPHONES ? bank->outputs : 0),
                            cubica_threads_for(job, batches, work));
    for (int batch = 0; batch < batches; batch++)
        part.pieces[batch] = cubica_new_tile(job, stft->wide, bank->outputs, piece_length(stft));
    tile pending = cubica_new_tile(job, stft->wide, bank->outputs, stft->reach);

    for (int64_t frame = 0; frame < frames; frame += part.frames) {
        job_mark mark = cubica_mark(job);
        part.frames = (int)MIN(batches * FRAME_BATCH, frames - frame);
        int64_t start = frame * stft->hop - lead, first = MAX(start, 0);
        int64_t stop = MIN(start + (int64_t)(part.frames - 1) * stft->hop + stft->window, x->samples);
        cubica_signals slice = cubica_slice(x, first, stop - first);
        part.samples = cubica_load_stretch(job, &slice, (double)frame / (double)frames);
        part.sample_count = slice.samples;
        part.first_start = start - first;
        int64_t count = ceil_div(part.frames, FRAME_BATCH);
        cubica_parallel(job, count, work, filter_batch, &part);
        for (int batch = 0; batch < count; batch++)
            emit_batch(bank, part.pieces[batch], pending, start + batch * step, x->samples, out);
        cubica_release(job, mark);
    }
}
