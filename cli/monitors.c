/* The EOG or ECG channels beside an EEG, which sleep recorders keep at rates of their own. */
#include "cli.h"

#include <math.h>

typedef struct {
    int64_t samples; /* of the EEG */
    int count;
    cubica_signals channels[];
} monitor_set;

/* Each sample is the mean of those that its interval touches, which is enough to tell when things happen. */
static cubica_status read_channel(const monitor_set *set, int index, int64_t first, int64_t count,
                                  double *out, cubica_error *error) {
    const cubica_signals *channel = &set->channels[index];
    double ratio = (double)channel->samples / (double)set->samples, last = (double)channel->samples;
    int64_t start = (int64_t)((double)first * ratio),
            stop = (int64_t)fmin(ceil((double)(first + count) * ratio), last);
    double *values = calloc(stop - start, sizeof *values);
    if (!values)
        return cubica_set_error(error, CUBICA_NO_MEMORY, "there is not enough memory");
    cubica_signals part = cubica_slice(channel, start, stop - start);
    cubica_buffer buffer = cubica_interleaved_buffer(values, CUBICA_F64, 1);
    cubica_status status = cubica_copy(&part, &buffer, error);
    for (int64_t t = first; status == CUBICA_OK && t < first + count; t++) {
        int64_t from = (int64_t)((double)t * ratio), to = (int64_t)fmin(ceil((double)(t + 1) * ratio), last);
        double sum = 0;
        for (int64_t at = from; at < to; at++)
            sum += values[at - start];
        out[(t - first) * set->count + index] = sum / (double)(to - from);
    }
    free(values);
    return status;
}

static cubica_status read_monitors(void *context, int64_t first, int64_t count, void *out,
                                   cubica_error *error) {
    const monitor_set *set = context;
    for (int i = 0; i < set->count; i++)
        CHECK(read_channel(set, i, first, count, out, error));
    return CUBICA_OK;
}

cubica_status cubica_cli_monitors(cli_run *run, const cli_input *input, cubica_channel_kind kind,
                                  cubica_signals *monitors) {
    cubica_recording *recording = input->recording;
    monitor_set *set;
    const char **names;
    CHECK(cubica_cli_take(run, 1, sizeof *set + recording->channel_count * sizeof(cubica_signals), &set));
    CHECK(cubica_cli_take(run, recording->channel_count, sizeof *names, &names));
    set->samples = input->x.samples;
    for (int c = 0; c < recording->channel_count; c++)
        if (recording->channels[c].kind == kind) {
            names[set->count] = recording->channels[c].name;
            CHECK(cubica_recording_signals(recording, &c, 1, &set->channels[set->count++], &run->error));
        }
    *monitors = cubica_streamed(read_monitors, set, CUBICA_F64, set->samples, set->count);
    monitors->sample_rate = input->x.sample_rate;
    monitors->names = names;
    monitors->count_from = 1;
    return CUBICA_OK;
}
