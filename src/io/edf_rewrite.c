/* Writes an EDF or BDF file back with new samples. */
#include "edf.h"

#include <math.h>
#include <string.h>

typedef struct {
    const cubica_rewriting *job;
    edf_file edf; /* with a header and channels of its own */
    char *record;
} edf_rewriting;

static bool covers(double low, double high, cubica_range range, double step) {
    return range.low >= fmin(low, high) - fabs(step) / 2 && range.high <= fmax(low, high) + fabs(step) / 2;
}

/* A channel keeps its scale, and so its unchanged samples their bits, unless the new samples go beyond both
 * its stated range and the old samples, which real recorders do not always keep within that range. */
static cubica_status widen_ranges(edf_rewriting *state, cubica_error *error) {
    const cubica_rewriting *job = state->job;
    const cubica_options *options = cubica_outputs_options(job->outputs);
    int count = job->replacement.channels;
    cubica_range *new = cubica_pool_take(job->pool, 2 * (size_t)count, sizeof *new), *old = nullptr;
    if (!new)
        return out_of_memory(error);
    TRY(cubica_measure_ranges(&job->replacement, job->path, options, new, error));
    for (int i = 0; i < count; i++) {
        edf_signal *signal = &state->edf.channels[job->channels[i]];
        double top = edf_digital_top(&state->edf);
        double low = fmin(fmax(signal->digital_low, -top - 1), top) * signal->gain + signal->zero;
        double high = fmin(fmax(signal->digital_high, -top - 1), top) * signal->gain + signal->zero;
        if (covers(low, high, new[i], signal->gain))
            continue;
        if (!old) {
            cubica_signals original;
            TRY(cubica_recording_signals(&job->file->recording, job->channels, count, &original, error));
            TRY(cubica_measure_ranges(&original, job->path, options, old = new + count, error));
        }
        if (covers(fmin(fmin(low, high), old[i].low), fmax(fmax(low, high), old[i].high), new[i],
                   signal->gain))
            continue;
        TRY(cubica_edf_set_range(&state->edf, signal, new[i], job->path, error));
        TRY(cubica_outputs_add_note(
            job->outputs, error, "%s: \"%s\" gets a new physical range, to hold %g to %g", job->path,
            job->file->recording.channels[job->channels[i]].name, new[i].low, new[i].high));
    }
    return CUBICA_OK;
}

static cubica_status rewrite_records(void *context, const cubica_signals *block, cubica_error *error) {
    const edf_rewriting *state = context;
    const cubica_rewriting *job = state->job;
    const edf_file *edf = &state->edf;
    int64_t per_record = edf->channels[job->channels ? job->channels[0] : 0].per_record;
    for (int64_t first = 0; first < block->samples; first += per_record) {
        TRY(cubica_read_at(job->file->descriptor, job->file->data_path,
                           edf_record_start(edf, (block->origin + first) / per_record), edf->record_bytes,
                           state->record, error));
        for (int c = 0; job->channels && c < job->replacement.channels; c++)
            cubica_edf_encode(edf, &edf->channels[job->channels[c]], block, c, first, per_record,
                              state->record, 0);
        fwrite(state->record, 1, edf->record_bytes, job->stream);
        TRY(check_stream(job->stream, job->path, error));
    }
    return CUBICA_OK;
}

cubica_status cubica_edf_rewrite(const cubica_rewriting *job, cubica_error *error) {
    const edf_file *original = job->file->state;
    int64_t header_bytes = edf_record_start(original, 0);
    edf_rewriting state = {job, *original, cubica_pool_take(job->pool, original->record_bytes, 1)};
    state.edf.header = cubica_pool_take(job->pool, header_bytes, 1);
    state.edf.channels = cubica_pool_take(job->pool, original->channel_count, sizeof(edf_signal));
    if (!state.record || !state.edf.header || !state.edf.channels)
        return out_of_memory(error);
    memcpy(state.edf.header, original->header, header_bytes);
    memcpy(state.edf.channels, original->channels, original->channel_count * sizeof(edf_signal));
    int64_t stated;
    if (!cubica_parse_count(cubica_edf_field(original, EDF_RECORDS, 0), &stated) ||
        stated != original->records)
        cubica_edf_set_count(&state.edf, EDF_RECORDS, 0, original->records);
    cubica_signals pace = job->replacement; /* with none, the first channel sets the pace of a plain copy */
    if (job->channels)
        TRY(widen_ranges(&state, error));
    else
        TRY(cubica_recording_signals(&job->file->recording, &(int){}, 1, &pace, error));
    fwrite(state.edf.header, 1, header_bytes, job->stream);
    return cubica_for_blocks(&pace, CUBICA_F64, pace.samples / original->records, "writing",
                             cubica_outputs_options(job->outputs), rewrite_records, &state, error);
}
