/* The linear spline g that minimises <g^2> - 2 <g'> is the nearest to the true score (Cox 1985; Hyvarinen
 * 2005), and the best estimating function among such splines (Pham and Garat 1997). A penalty on its bends
 * shrinks it towards a Gaussian's straight line, as strongly as an estimate of the out-of-sample loss says is
 * right. */
#include "solvers/spline.h"

#include "base/job.h"

#include <math.h>
#include <string.h>

enum { KNOTS = SPLINE_PIECES - 1, POWERS = 5 };

typedef struct {
    int count;
    double places[KNOTS];
    /* For the piece after each knot, the sums of t^0 to t^4 over its samples, with t from 0 to 1 along it,
     * divided by the number of all samples. */
    double moments[KNOTS][POWERS];
    double samples;
} knots;

static double width(const knots *k, int piece) {
    return k->places[piece + 1] - k->places[piece];
}

/* The edges of bins at which the knots go: some evenly, for tails and gaps, and some by quantiles, for peaks.
 */
static int choose_edges(const histogram *h, int edges[KNOTS]) {
    int first = quantile_bin(h, 0), stop = HISTOGRAM_BINS, count = 1;
    while (h->counts[stop - 1] == 0)
        stop--;
    edges[0] = first;
    const double by_quantiles = 0.25;
    double covered = 0;
    for (int bin = first; bin < stop - 1 && count < KNOTS - 1; bin++) {
        covered += (1 - by_quantiles) / (stop - first) + by_quantiles * h->counts[bin] / h->total;
        if (covered * (KNOTS - 1) >= count)
            edges[count++] = bin + 1;
    }
    edges[count++] = stop;
    return count;
}

/* A bin's samples stand at its two Gauss points, which gives them the spread of a uniform bin. */
static knots place_knots(const histogram *h) {
    int edges[KNOTS];
    knots k = {choose_edges(h, edges), .samples = h->total};
    for (int i = 0; i < k.count; i++)
        k.places[i] = bin_edge(h, edges[i]);
    for (int piece = 0; piece + 1 < k.count; piece++)
        for (int bin = edges[piece]; bin < edges[piece + 1]; bin++) {
            if (h->counts[bin] == 0)
                continue;
            double low = (bin_edge(h, bin) - k.places[piece]) / width(&k, piece);
            double high = (bin_edge(h, bin + 1) - k.places[piece]) / width(&k, piece);
            for (int side = -1; side <= 1; side += 2) {
                double t = (low + high + side * (high - low) / sqrt(3)) / 2,
                       term = h->counts[bin] / h->total / 2;
                for (int power = 0; power < POWERS; power++, term *= t)
                    k.moments[piece][power] += term;
            }
        }
    return k;
}

/* A symmetric matrix with two diagonals above the main one: band[i][d] is entry (i, i + d). Two rows of zeros
 * follow the last, so that the recurrences need no tests. */
typedef double band[KNOTS + 2][3];

/* In place, to U' D U with D on the diagonal. */
static void factorise(band a, int count) {
    for (int i = 0; i < count; i++) {
        double first = a[i][1] / a[i][0], second = a[i][2] / a[i][0];
        a[i + 1][0] -= first * a[i][1];
        a[i + 1][1] -= first * a[i][2];
        a[i + 2][0] -= second * a[i][2];
        a[i][1] = first;
        a[i][2] = second;
    }
}

/* Solves in place, and gives the band of the inverse (Takahashi, Fagan and Chin 1973). */
static void solve(band factors, int count, double x[KNOTS + 2], band inverse) {
    for (int i = 0; i < count; i++) {
        x[i + 1] -= factors[i][1] * x[i];
        x[i + 2] -= factors[i][2] * x[i];
    }
    for (int i = count - 1; i >= 0; i--) {
        const double *u = factors[i];
        x[i] = x[i] / u[0] - u[1] * x[i + 1] - u[2] * x[i + 2];
        inverse[i][2] = -u[1] * inverse[i + 1][1] - u[2] * inverse[i + 2][0];
        inverse[i][1] = -u[1] * inverse[i + 1][0] - u[2] * inverse[i + 1][1];
        inverse[i][0] = 1 / u[0] - u[1] * inverse[i][1] - u[2] * inverse[i][2];
    }
}

typedef struct {
    double scores[KNOTS + 2];
    double loss; /* as expected out of sample */
} candidate;

static void add_penalty(const knots *k, double stiffness, band a) {
    for (int i = 0; i + 2 < k->count; i++) {
        double mean = (width(k, i) + width(k, i + 1)) / 2, left = mean / width(k, i),
               right = mean / width(k, i + 1);
        double bend[3] = {left, -left - right, right};
        for (int p = 0; p < 3; p++)
            for (int q = p; q < 3; q++)
                a[i + p][q - p] += stiffness * bend[p] * bend[q];
    }
}

/* The mean over a piece's samples of the product of two quadratics in t. */
static double mean_product(const double moments[POWERS], const double a[3], const double b[3]) {
    double sum = 0;
    for (int p = 0; p < 3; p++)
        for (int q = 0; q < 3; q++)
            sum += a[p] * b[q] * moments[p + q];
    return sum;
}

/* How many samples in a row are worth one, to a feature as fine as a polynomial of this order. */
static double redundancy(double persistence, double order) {
    double kept = pow(persistence, order);
    return (1 + kept) / (1 - kept);
}

/* The unmixing is fitted to the same samples, and can use what the other sources leak to deepen any feature
 * of the density that is finer than that leak. The information gained so is the leak's power times the
 * variance of the score's slope. Uncounted, it grows from round to round until noise looks like a source. */
static double gain_from_unmixing(const knots *k, const score_setting *setting, const double *scores,
                                 double information) {
    double slope = 0, squares = 0, leak = 0;
    for (int i = 0; i + 1 < k->count; i++) {
        double own = (scores[i + 1] - scores[i]) / width(k, i);
        slope += k->moments[i][0] * own;
        squares += k->moments[i][0] * square(own);
    }
    /* The Cramer-Rao bound, kept under 1 in all. */
    for (int j = 0; j < setting->sources; j++)
        if (j != setting->own)
            leak += 1 / (k->samples * (MAX(information, 1) - setting->inverse_informations[j]) +
                         setting->sources);
    double roughness = squares - square(slope), order = fmax(roughness / fmax(information - 1, 1e-9) + 1, 3);
    return leak * roughness * redundancy(setting->persistence, order);
}

/* The loss in sample, plus what the score (by Takeuchi's estimate) and the unmixing have gained by chance.
 * Each would count twice; the first counts for more in a short record. Under a weight of 1 for the second,
 * chance features would still grow, and 1.5 did best on simulated sources. */
static double expected_loss(const knots *k, const score_setting *setting, const double *scores,
                            band inverse) {
    double loss = 0, chance = 0;
    for (int i = 0; i + 1 < k->count; i++) {
        const double *m = k->moments[i], g[3] = {scores[i], scores[i + 1] - scores[i]},
                     steep = 1 / width(k, i);
        /* A sample's derivatives of the loss by the scores at the piece's two ends. */
        const double start[3] = {g[0] + steep, g[1] - g[0], -g[1]}, end[3] = {-steep, g[0], g[1]};
        loss += mean_product(m, g, g) - 2 * m[0] * g[1] * steep;
        chance += inverse[i][0] * mean_product(m, start, start) +
                  2 * inverse[i][1] * mean_product(m, start, end) +
                  inverse[i + 1][0] * mean_product(m, end, end);
    }
    return loss + (2.2 + 1.3 / (1 + square(k->samples / 1e4))) * chance / k->samples +
           1.5 * gain_from_unmixing(k, setting, scores, -loss);
}

static candidate fit_candidate(const knots *k, const score_setting *setting, double stiffness) {
    candidate c = {};
    band a = {}, inverse = {};
    for (int i = 0; i + 1 < k->count; i++) {
        const double *m = k->moments[i];
        a[i][0] += m[0] - 2 * m[1] + m[2];
        a[i][1] += m[1] - m[2];
        a[i + 1][0] += m[2];
        c.scores[i] -= m[0] / width(k, i);
        c.scores[i + 1] += m[0] / width(k, i);
    }
    add_penalty(k, stiffness, a);
    factorise(a, k->count);
    solve(a, k->count, c.scores, inverse);
    c.loss = expected_loss(k, setting, c.scores, inverse);
    return c;
}

/* Stiffness falls from all but straight to all but free. The loss is minus the information. */
static candidate best_candidate(const knots *k, const score_setting *setting, bool *held_back) {
    candidate best = fit_candidate(k, setting, 4);
    for (int halvings = -1; ldexp(k->samples, -halvings) > 0.1; halvings++) {
        candidate c = fit_candidate(k, setting, ldexp(1, -halvings));
        *held_back = -c.loss > setting->most_information && c.loss < best.loss;
        if (*held_back)
            break;
        best = c.loss < best.loss ? c : best;
    }
    return best;
}

/* Fills the heap below `node` with the knots from `*next` on, in order. Unused ones are never reached. */
static void fill_tree(const knots *k, double *tree, int node, int *next) {
    if (node >= SPLINE_PIECES)
        return;
    fill_tree(k, tree, 2 * node, next);
    tree[node] = *next < k->count ? k->places[*next] : 1e30;
    ++*next;
    fill_tree(k, tree, 2 * node + 1, next);
}

/* Beyond the samples the loss must rise, or the likelihood would gain by pushing them out there. */
static void tabulate(const knots *k, double *scores, double *spline) {
    const int last = k->count - 1;
    memset(spline, 0, SPLINE_PARAMETERS * sizeof *spline);
    fill_tree(k, spline + SPLINE_TREE, 1, &(int){});
    double gentlest = 1 / (k->places[last] - k->places[0]), loss = 0, typical_loss = 0;
    scores[0] = fmin(scores[0], -gentlest);
    scores[last] = fmax(scores[last], gentlest);
    for (int piece = 0; piece <= k->count; piece++) {
        int knot = MAX(piece - 1, 0), inner = MIN(knot, last - 1);
        double slope = (scores[inner + 1] - scores[inner]) / width(k, inner);
        bool outer = piece == 0 || piece == k->count;
        spline[SPLINE_ORIGIN + piece] = k->places[knot];
        spline[SPLINE_SCORE + piece] = scores[knot];
        spline[SPLINE_SLOPE + piece] = outer ? fmax(slope, 0) : slope;
        spline[SPLINE_LOSS + piece] = loss;
        typical_loss += outer ? 0 : loss * k->moments[knot][0];
        loss += outer ? 0 : (scores[knot] + scores[knot + 1]) / 2 * width(k, knot);
    }
    for (int piece = 0; piece <= k->count; piece++) /* small losses round less */
        spline[SPLINE_LOSS + piece] -= typical_loss;
}

/* Of a density that is flat on each piece, with Miller and Madow's correction for the sample's size. */
static double entropy(const knots *k) {
    double sum = (k->count - 2) / (2 * k->samples);
    for (int i = 0; i + 1 < k->count; i++)
        if (k->moments[i][0] > 0)
            sum -= k->moments[i][0] * log(k->moments[i][0] / width(k, i));
    return sum;
}

static double gaussian_tail(double beyond) {
    return erfc(beyond / M_SQRT2) / 2;
}

double cubica_evidence_against_gaussian(const histogram *histogram) {
    int edges[KNOTS];
    const int pieces = choose_edges(histogram, edges) - 1;
    double sum = 0;
    for (int piece = 0; piece < pieces; piece++) {
        double count = 0, low = bin_edge(histogram, edges[piece]),
               high = bin_edge(histogram, edges[piece + 1]);
        for (int bin = edges[piece]; bin < edges[piece + 1]; bin++)
            count += histogram->counts[bin];
        double share =
            low > 0 ? gaussian_tail(low) - gaussian_tail(high) : gaussian_tail(-high) - gaussian_tail(-low);
        sum += count > 0 ? count * log(count / histogram->total / share) : 0;
    }
    return sum - pieces / 2.0;
}

learned_score cubica_learn_score(const histogram *histogram, const score_setting *setting, double *spline) {
    knots k = place_knots(histogram);
    learned_score found = {entropy(&k)};
    candidate best = best_candidate(&k, setting, &found.held_back);
    found.information = fmax(-best.loss, 1);

    tabulate(&k, best.scores, spline);
    return found;
}
