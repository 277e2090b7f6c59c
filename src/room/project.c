#include "room/project.h"

#include <complex.h>
#include <math.h>

#include <string.h>

/* A source that the first microphone hears with less than this share of its size at all the microphones
 * counts as heard with that share, so that its responses stay finite. */
constexpr double FAINTEST = 1e-6;

/* A clean recording of fewer sources than microphones has directions that hold next to nothing. Filters can
 * amplify those without limit and cancel each other, until any other sound, or the recording's own abrupt
 * start, bursts out. Directions that would gain more than this are faded out. */
constexpr double GREATEST_GAIN = 100;

typedef struct {
    double complex at[MAX_MICROPHONES][MAX_MICROPHONES];
} bin_matrix;

static double squared_size(double complex z) {
    return square(creal(z)) + square(cimag(z));
}

static bin_matrix matrix_at(tile matrices, int n, int lane) {
    bin_matrix m = {};
    for (int i = 0; i < n * n; i++)
        m.at[i / n][i % n] = floats(matrices, 2 * i)[lane] + I * floats(matrices, 2 * i + 1)[lane];
    return m;
}

static bin_matrix times(const bin_matrix *a, const bin_matrix *b, int n) {
    bin_matrix product = {};
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                product.at[i][j] += a->at[i][k] * b->at[k][j];
    return product;
}

/* Gauss-Jordan elimination with partial pivoting. The sweeps keep the matrix regular. */
static void invert(bin_matrix m, int n, bin_matrix *inverse) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            inverse->at[i][j] = i == j;
    for (int column = 0; column < n; column++) {
        int pivot = column;
        for (int i = column + 1; i < n; i++)
            pivot = squared_size(m.at[i][column]) > squared_size(m.at[pivot][column]) ? i : pivot;
        double complex gain = conj(m.at[pivot][column]) / squared_size(m.at[pivot][column]);
        for (int j = 0; j < n; j++) {
            double complex left = m.at[pivot][j] * gain, right = inverse->at[pivot][j] * gain;
            m.at[pivot][j] = m.at[column][j];
            inverse->at[pivot][j] = inverse->at[column][j];
            m.at[column][j] = left;
            inverse->at[column][j] = right;
        }
        for (int i = 0; i < n; i++) {
            double complex factor = m.at[i][column];
            for (int j = 0; i != column && j < n; j++) {
                m.at[i][j] -= factor * m.at[column][j];
                inverse->at[i][j] -= factor * inverse->at[column][j];
            }
        }
    }
}

/* Returns `images` times `whitening`, with gains limited. Its rows add up to the first microphone, as the
 * outputs share whatever is faded out. */
static bin_matrix limited_filters(bin_matrix images, const bin_matrix *whitening, int n) {
    for (int axis = 0; axis < n; axis++) {
        double into = 0, out_of = 0;
        for (int i = 0; i < n; i++) {
            into += squared_size(whitening->at[axis][i]);
            out_of += squared_size(images.at[i][axis]);
        }
        double excess = into * out_of / square(GREATEST_GAIN);
        for (int k = 0; excess > 1 && k < n; k++)
            images.at[k][axis] /= excess;
    }
    bin_matrix filters = times(&images, whitening, n);
    for (int c = 0; c < n; c++) {
        double complex missing = c == 0;
        for (int k = 0; k < n; k++)
            missing -= filters.at[k][c];
        for (int k = 0; k < n; k++)
            filters.at[k][c] += missing / n;
    }
    return filters;
}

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

/* Writes an output's responses, given its column of the mixing, and returns its energy at all channels. */
static double respond(const projection *work, int bin, const bin_matrix *mixing, int output) {
    const microphones *heard = work->heard;
    const int n = heard->channels, sources = work->all->sources;
    double complex column[MAX_MICROPHONES];
    spread(heard, mixing, output, column);
    double energy = 0; /* outputs have unit power */
    for (int channel = 0; channel < n; channel++)
        energy += squared_size(column[channel]);
    double complex gain = column[heard->channel_of[0]];
    if (cabs(gain) <= FAINTEST * sqrt(energy))
        gain = FAINTEST * sqrt(energy);
    for (int channel = 0; output < sources && channel < n; channel++)
        work->responses[((size_t)bin * n + channel) * sources + output] = column[channel] / gain;
    return energy;
}

static void project_bin(const projection *work, const strip *band, int lane, double *energies) {
    const microphones *heard = work->heard;
    const int live = heard->live, sources = work->all->sources, bin = band->first + lane;
    bin_matrix whitening = matrix_at(band->whitening, live, lane),
               images = matrix_at(band->unmixing, live, lane);
    bin_matrix mixing;
    invert(times(&images, &whitening, live), live, &mixing);
    for (int k = 0; k < live; k++) {
        energies[k] += respond(work, bin, &mixing, k);
        for (int axis = 0; axis < live; axis++)
            images.at[k][axis] *= mixing.at[0][k];
    }
    bin_matrix limited = limited_filters(images, &whitening, live);
    double complex *filters = work->filters + (size_t)bin * heard->channels * sources;
    for (int k = 0; k < sources; k++)
        for (int c = 0; c < live; c++)
            filters[k * heard->channels + heard->channel_of[c]] =
                limited.at[k][c] * (heard->deviation[0] / heard->deviation[c]);
}

static void project_strip(void *context, int64_t index, [[maybe_unused]] int thread) {
    const projection *work = context;
    const strip *band = &work->all->strips[index];
    for (int lane = 0; lane < band->bins; lane++)
        project_bin(work, band, lane, work->energies[index]);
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

    double energies[MAX_MICROPHONES] = {}, total = 0;
    for (int i = 0; i < all->strip_count; i++)
        for (int k = 0; k < heard->live; k++) {
            energies[k] += work.energies[i][k];
            total += work.energies[i][k];
        }
    int order[MAX_MICROPHONES] = {};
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
