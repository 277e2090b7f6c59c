#include "quality/artifacts/features.h"

#include "linalg/order.h"
#include "quality/profile.h"

#include <math.h>

enum { FEWEST_FAR_ELECTRODES = 3, HIGHEST_HZ = 100, NARROWEST_FAST_BAND_HZ = 10 };

static const double MAINS_HZ[] = {50, 60}, HUM_WIDTH_HZ = 1.25;

/* In the plane of scalp.h. Fp1, AF3, F3 and F7 are by the left eye; FCz, C3 and T7 are far from it. */
constexpr double EYE_X = 0.35;
constexpr double EYE_Y = 0.95;
constexpr double BY_AN_EYE = 0.6;
constexpr double FAR_FROM_EYES = 0.8;

/* The right eye's centre in a head of radius 1: to the right, forwards and up. */
static const double EYEBALL[] = {0.35, 0.75, -0.3};

static bool is_hum(double hertz, double mains) {
    return hertz > mains / 2 && fabs(remainder(hertz, mains)) <= HUM_WIDTH_HZ;
}

static double hum_power(const double *powers, int bins, double step, double mains) {
    double sum = 0;
    for (int k = 0; k < bins; k++)
        sum += is_hum(k * step, mains) ? powers[k] : 0;
    return sum;
}

/* The median is blind to hum and other lines. */
static double fast_density(job *job, const double *powers, int bins, double step) {
    int first = (int)ceil(FAST_HZ / step), count = (int)MIN(HIGHEST_HZ / step, 0.8 * bins) - first;
    if (count * step < NARROWEST_FAST_BAND_HZ)
        return 0;
    /* Many amplifiers cut off near 40 Hz, so the lowest part of the band also counts by itself. */
    int low = (int)MIN(count, 2 * NARROWEST_FAST_BAND_HZ / step);
    double *band = cubica_duplicate(job, powers + first, count, sizeof(double));
    double low_median = median_of(band, low);
    return fmax(low_median, median_of(band, count));
}

spectrum_features cubica_spectrum_features(job *job, const double *powers, int bins, double sample_rate) {
    double step = sample_rate / 2 / (bins - 1), total = 0, slow = 0, rhythms = 0, hum = 0;
    for (int k = 0; k < bins; k++) {
        total += powers[k];
        slow += k * step < SLOW_HZ ? powers[k] : 0;
        rhythms += k * step >= RHYTHMS_FROM_HZ && k * step < RHYTHMS_TO_HZ ? powers[k] : 0;
    }
    spectrum_features found = {};
    if (!(rhythms > 0))
        return found;
    for (int i = 0; i < LENGTH(MAINS_HZ); i++) {
        double power = hum_power(powers, bins, step, MAINS_HZ[i]);
        found.hum_hertz = power > hum ? MAINS_HZ[i] : found.hum_hertz;
        hum = MAX(hum, power);
    }
    found.hum_share = hum / total;
    found.slow_share = slow / MAX(total - hum, slow + 1e-12 * total);
    found.fast_ratio =
        fast_density(job, powers, bins, step) / (rhythms * step / (RHYTHMS_TO_HZ - RHYTHMS_FROM_HZ));
    return found;
}

static double eye_distance(const electrode *at) {
    return hypot(fabs(at->x) - EYE_X, at->y - EYE_Y);
}

/* Weights count from their median far from the eyes, which makes them the same under any reference. */
static void measure_by_eyes(job *job, const double *weights, const scalp *head, pattern_features *found) {
    double *far = NEW(job, double, head->count);
    int far_count = 0, sides[2] = {-1, -1};
    for (int i = 0; i < head->count; i++)
        if (eye_distance(&head->electrodes[i]) > FAR_FROM_EYES)
            far[far_count++] = weights[head->electrodes[i].channel];
    if (far_count < FEWEST_FAR_ELECTRODES)
        return;
    double zero = median_of(far, far_count), far_energy = 0, by_eye[2] = {}, elsewhere = 0;
    for (int i = 0; i < far_count; i++)
        far_energy += square(far[i] - zero);
    for (const electrode *at = head->electrodes; at < head->electrodes + head->count; at++) {
        double weight = weights[at->channel] - zero;
        int side = at->x > 0;
        if (eye_distance(at) > FAR_FROM_EYES || (eye_distance(at) > BY_AN_EYE && fabs(at->x) < 0.6))
            elsewhere = MAX(elsewhere, fabs(weight));
        else if (at->x != 0 && (sides[side] < 0 || fabs(weight) > fabs(by_eye[side]))) {
            by_eye[side] = weight;
            sides[side] = at->channel;
        }
    }
    found->covers_eyes = sides[0] >= 0 && sides[1] >= 0;
    int first = fabs(by_eye[1]) > fabs(by_eye[0]);
    double peak = fabs(by_eye[first]);
    if (!found->covers_eyes || peak <= elsewhere)
        return;
    found->by_eyes[0] = sides[first];
    found->by_eyes[1] = sides[!first];
    found->balance = by_eye[!first] / by_eye[first];
    found->eye_contrast = peak / MAX(sqrt(far_energy / far_count), 1e-3 * peak);
}

/* Adds the potentials of unit dipoles along each axis, in an unbounded conductor. */
static void add_eye_field(const electrode *at, int side, double field[3]) {
    double down = M_PI_2 * hypot(at->x, at->y), turn = atan2(at->x, at->y);
    double offset[] = {sin(down) * sin(turn) - side * EYEBALL[0], sin(down) * cos(turn) - EYEBALL[1],
                       cos(down) - EYEBALL[2]};
    double distance = sqrt(square(offset[0]) + square(offset[1]) + square(offset[2]));
    for (int axis = 0; axis < 3; axis++)
        field[axis] += offset[axis] / pow(distance, 3);
}

/* The eyes move together, so their pattern is one dipole's three fields, doubled, plus the reference's
 * constant. Returns R squared of that regression. */
static double fit_to_eyes(job *job, const double *weights, const scalp *head) {
    matrix rows = cubica_zeros(job, 5, head->count);
    for (int i = 0; i < head->count; i++) {
        double field[3] = {};
        add_eye_field(&head->electrodes[i], -1, field);
        add_eye_field(&head->electrodes[i], 1, field);
        const double column[] = {1, field[0], field[1], field[2], weights[head->electrodes[i].channel]};
        for (int row = 0; row < rows.rows; row++)
            AT(rows, row, i) = column[row];
    }
    matrix pattern = matrix_rows(rows, rows.rows - 1, 1);
    double variation = 0;
    for (int row = 0; row + 1 < rows.rows; row++) { /* Gram-Schmidt */
        matrix unit = matrix_rows(rows, row, 1);
        cubica_normalise_rows(unit);
        for (int later = row + 1; later < rows.rows; later++)
            cubica_add_scaled(matrix_rows(rows, later, 1), -cubica_inner(unit, matrix_rows(rows, later, 1)),
                              unit);
        variation = row == 0 ? cubica_inner(pattern, pattern) : variation;
    }
    return variation > 0 ? 1 - cubica_inner(pattern, pattern) / variation : 0;
}

pattern_features cubica_pattern_features(job *job, const double *weights, int channels, const scalp *head) {
    pattern_features found = {.from_top = -1};
    for (int i = 0; i < channels; i++)
        found.strongest = fabs(weights[i]) > fabs(weights[found.strongest]) ? i : found.strongest;
    for (int i = 0; i < channels; i++)
        if (i != found.strongest)
            found.second = fmax(found.second, fabs(weights[i] / weights[found.strongest]));
    for (int i = 0; i < head->count; i++)
        if (head->electrodes[i].channel == found.strongest)
            found.from_top = hypot(head->electrodes[i].x, head->electrodes[i].y);
    measure_by_eyes(job, weights, head, &found);
    found.eye_fit = found.covers_eyes ? fit_to_eyes(job, weights, head) : 0;
    return found;
}
