/* Scores estimates against references. */
#include "cli.h"

static cubica_signals one_channel(const cubica_signals *x, int channel) {
    cubica_signals one = *x;
    one.data = (const char *)x->data + channel * x->channel_stride;
    one.channels = 1;
    one.names = x->names ? x->names + channel : nullptr;
    return one;
}

static json_t *name_of(const cubica_signals *x, int channel) {
    return x->names ? cubica_cli_text(x->names[channel]) : json_sprintf("ch%d", channel + 1);
}

static cubica_status align(cli_run *run, cubica_signals *references, cubica_signals *estimates) {
    if (references->sample_rate * estimates->sample_rate > 0 &&
        references->sample_rate != estimates->sample_rate)
        return cubica_cli_refuse(run, "the references are sampled at %g Hz and the estimates at %g Hz",
                                 references->sample_rate, estimates->sample_rate);
    if (references->samples != estimates->samples) {
        int64_t samples = references->samples < estimates->samples ? references->samples : estimates->samples;
        cubica_cli_note(run,
                        "the references have %lld samples and the estimates %lld; the first %lld are scored",
                        (long long)references->samples, (long long)estimates->samples, (long long)samples);
        references->samples = estimates->samples = samples;
    }
    CHECK(references->data ? CUBICA_OK : cubica_cli_load(run, references));
    return estimates->data ? CUBICA_OK : cubica_cli_load(run, estimates);
}

cubica_status cubica_cli_score(cli_run *run, cubica_signals references, cubica_signals estimates,
                               bool bss_eval, json_t *scores) {
    CHECK(align(run, &references, &estimates));
    int count = references.channels, *permutation;
    double *sdr;
    CHECK(cubica_cli_take(run, count, sizeof *permutation, &permutation));
    CHECK(cubica_cli_take(run, 3 * (size_t)count, sizeof *sdr, &sdr));
    double *sar = sdr + count, *sir = count > 1 ? sar + count : nullptr;
    if (bss_eval)
        CHECK(
            cubica_bss_eval(&references, &estimates, &run->options, sdr, sir, sar, permutation, &run->error));
    else
        CHECK(cubica_match(&references, &estimates, &run->options, nullptr, nullptr, nullptr, permutation,
                           &run->error));
    for (int j = 0; j < count; j++) { /* pair by pair, so that all ratios are of the same matching */
        cubica_signals reference = one_channel(&references, j),
                       estimate = one_channel(&estimates, permutation[j]);
        double correlation, snr, si_sdr;
        CHECK(cubica_match(&reference, &estimate, &run->options, &correlation, &snr, &si_sdr, nullptr,
                           &run->error));
        cubica_cli_add(run, scores, "references", name_of(&references, j));
        cubica_cli_add(run, scores, "estimates", name_of(&estimates, permutation[j]));
        cubica_cli_add(run, scores, "permutation", json_integer(permutation[j] + 1));
        cubica_cli_add(run, scores, "correlation", cubica_cli_real(correlation));
        cubica_cli_add(run, scores, "snr", cubica_cli_real(snr));
        cubica_cli_add(run, scores, "si_sdr", cubica_cli_real(si_sdr));
        if (bss_eval) {
            cubica_cli_add(run, scores, "sdr", cubica_cli_real(sdr[j]));
            cubica_cli_add(run, scores, "sir", sir ? cubica_cli_real(sir[j]) : json_null());
            cubica_cli_add(run, scores, "sar", cubica_cli_real(sar[j]));
        }
    }
    return CUBICA_OK;
}

void cubica_cli_show_scores(const cli_run *run, const json_t *scores) {
    static const cli_column columns[] = {{"references", "reference"},
                                         {"estimates", "estimate"},
                                         {"sdr", "SDR dB", 1},
                                         {"sir", "SIR dB", 1},
                                         {"sar", "SAR dB", 1},
                                         {"si_sdr", "SI-SDR dB", 1},
                                         {"correlation", "correlation", 4}};
    cubica_cli_show_table(run, scores, columns, LENGTH(columns));
}
