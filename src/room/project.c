#include "room/project.h"

#include <math.h>
#include <string.h>

/* A source that the first microphone hears with less than this share of its size at all the microphones
 * counts as heard with that share, so that its responses stay finite. */
static const double FAINTEST = 1e-6;

typedef struct {
    const spectra *all;
    const microphones *heard;
    double complex *filters, *responses;
    double (*energies)[MAX_MICROPHONES]; /* of each output, in each strip */
} projection;

/* An output's column of the mixing, at every channel and in the recording's units. */
static void spread(const microphones *heard, const bin_matrix *mixing, int output, double complex *column) {
    for (int channel = 0; channel < heard->channels; channel++) {
        column[channel] = 0;
        for (int c = 0; c < heard->live; c++)
            column[channel] += heard->from_live[channel][c] * heard->deviation[c] * mixing->at[c][output];
    }
}

static void project_bin(const projection *work, int bin, double *energies) {
    const microphones *heard = work->heard;
    const int n = heard->channels, sources = work->all->sources;
    double complex *filters = work->filters + (size_t)bin * n * sources;
    double complex *responses = work->responses + (size_t)bin * n * sources;
    bin_matrix unmixing, mixing;
    cubica_bin_matrices(work->all, bin, &unmixing, &mixing);
    for (int k = 0; k < heard->live; k++) {
        double complex column[MAX_MICROPHONES];
        spread(heard, &mixing, k, column);
        double energy = 0; /* outputs have unit power */
        for (int channel = 0; channel < n; channel++)
            energy += squared_size(column[channel]);
        energies[k] += energy;
        if (k >= sources)
            continue;
        double complex gain = column[heard->channel_of[0]];
        if (squared_size(gain) <= square(FAINTEST) * energy)
            gain = FAINTEST * sqrt(energy);
        for (int c = 0; c < heard->live; c++)
            filters[k * n + heard->channel_of[c]] = gain / heard->deviation[c] * unmixing.at[k][c];
        for (int channel = 0; channel < n; channel++)
            responses[channel * sources + k] = column[channel] / gain;
    }
}

static void project_strip(void *context, int64_t index, int thread) {
    const projection *work = context;
    const strip *band = &work->all->strips[index];
    for (int bin = band->first; bin < band->first + band->bins; bin++)
        project_bin(work, bin, work->energies[index]);
    (void)thread;
}

/* Picks order[0] to order[kept - 1] from the middle axis of blocks x sources x width. */
static const double *reordered(job *job, const double complex *values, size_t blocks, int sources, int width,
                               const int *order, int kept) {
    double complex *sorted = cubica_allocate(job, blocks * kept * width, sizeof *sorted);
    for (size_t block = 0; block < blocks; block++)
        for (int k = 0; k < kept; k++)
            memcpy(sorted + (block * kept + k) * width, values + (block * sources + order[k]) * width,
                   width * sizeof *values);
    return (const double *)sorted;
}

room_solution cubica_project_back(job *job, const spectra *all, const microphones *heard, framing framing,
                                  int components) {
    const int n = heard->channels, sources = all->sources;
    const size_t count = (size_t)all->bins * n * sources;
    projection work = {all, heard, NEW(job, double complex, count), NEW(job, double complex, count),
                       cubica_allocate_zeros(job, all->strip_count, sizeof *work.energies)};
    cubica_parallel(job, all->strip_count, 400.0 * all->bins * n * n * n, project_strip, &work);

    double energies[MAX_MICROPHONES] = {0}, total = 0;
    for (int i = 0; i < all->strip_count; i++)
        for (int k = 0; k < heard->live; k++) {
            energies[k] += work.energies[i][k];
            total += work.energies[i][k];
        }
    int order[MAX_MICROPHONES];
    double *shares = NEW(job, double, sources);
    for (int k = 0; k < sources; k++) {
        int place = 0;
        for (int other = 0; other < sources; other++)
            place += energies[other] > energies[k] || (energies[other] == energies[k] && other < k);
        order[place] = k;
        shares[place] = energies[k] / total;
    }
    room_filters filters = {
        n,
        components,
        framing.length,
        framing.hop,
        heard->mean,
        reordered(job, work.filters, all->bins, sources, n, order, components),
        reordered(job, work.responses, (size_t)all->bins * n, sources, 1, order, components)};
    return (room_solution){filters, shares, .warning = heard->warning};
}
