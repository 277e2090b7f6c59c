/* The mutual information of pairs, from joint histograms whose bins are equally likely on each axis. */
#include "linalg/order.h"
#include "quality/profile.h"

#include <math.h>
#include <string.h>

enum { MOST_LEVELS = 16, FEWEST_DRAWS = 1 << 13, MOST_DRAWS = 1 << 17, DRAWS_A_CELL = 20 };

/* Over all pairs: a fraction of a second's counting. */
constexpr double PAIR_DRAWS = 3e8;

typedef struct {
    const row_profile *profiles;
    int draws, levels;
    uint8_t *codes;    /* rows x draws: each draw's bin */
    double *entropies; /* of each row's bins */
    int *occupied;     /* bins of each row: ties can leave some empty */
    double *scratch;   /* threads x draws */
    double *surprise;  /* -p log p for each possible count */
    matrix bits;
    int row;
} pair_counting;

int cubica_draws_for_pairs(int rows) {
    return (int)fmin(MOST_DRAWS, fmax(FEWEST_DRAWS, 2 * PAIR_DRAWS / square(rows)));
}

/* Finds quantiles `low` + 1 to `high` - 1 by halving the draws that lie between those two. */
static void find_edges(const pair_counting *c, double *values, int low, int high, double *edges) {
    int middle = (low + high) / 2;
    if (middle == low)
        return;
    int start = c->draws * low / c->levels, stop = c->draws * high / c->levels;
    edges[middle] = cubica_nth_least(values + start, stop - start, c->draws * middle / c->levels - start);
    find_edges(c, values, low, middle, edges);
    find_edges(c, values, middle, high, edges);
}

static void code_row(void *context, int64_t row, int thread) {
    const pair_counting *c = context;
    const double *draws = c->profiles[row].draws;
    double edges[MOST_LEVELS] = {};
    int counts[MOST_LEVELS] = {};
    find_edges(c, memcpy(c->scratch + (size_t)thread * c->draws, draws, c->draws * sizeof(double)), 0,
               c->levels, edges);
    for (int t = 0; t < c->draws; t++) {
        int code = 0;
        for (int step = c->levels / 2; step > 0; step /= 2)
            code += step * (draws[t] >= edges[code + step]);
        /* A tie at the top, such as a sparse signal's zeros, must not share a bin with its rare peaks. */
        code -= code == c->levels - 1 && code > 1 && draws[t] == edges[code];
        c->codes[row * c->draws + t] = (uint8_t)code;
        counts[code]++;
    }
    for (int level = 0; level < c->levels; level++) {
        c->entropies[row] += c->surprise[counts[level]];
        c->occupied[row] += counts[level] > 0;
    }
}

static void count_pair(void *context, int64_t other, [[maybe_unused]] int thread) {
    const pair_counting *c = context;
    const uint8_t *a = c->codes + (size_t)c->row * c->draws, *b = c->codes + other * c->draws;
    int counts[MOST_LEVELS * MOST_LEVELS] = {}, draws = c->draws;
    uint8_t cells[TILE];
    for (int first = 0; first < draws; first += TILE) {
        int count = MIN(TILE, draws - first);
        for (int t = 0; t < count; t++)
            cells[t] = (uint8_t)(a[first + t] * MOST_LEVELS + b[first + t]);
        for (int t = 0; t < count; t++)
            counts[cells[t]]++;
    }
    double nats = c->entropies[c->row] + c->entropies[other];
    for (int cell = 0; cell < LENGTH(counts); cell++)
        nats -= c->surprise[counts[cell]];
    double by_chance = (c->occupied[c->row] - 1) * (c->occupied[other] - 1) / (2.0 * draws);
    bool both_vary = by_chance > 0;
    AT(c->bits, c->row, other) = both_vary ? MAX(nats - by_chance, 0) / M_LN2 : 0;
}

matrix cubica_pair_information(job *job, const row_profile *profiles, int rows) {
    matrix bits = cubica_zeros(job, rows, rows);
    job_mark mark = cubica_mark(job);
    int draws = profiles->draw_count, levels = MOST_LEVELS;
    while (levels > 2 && levels * levels * DRAWS_A_CELL > draws)
        levels /= 2;
    pair_counting c = {profiles,
                       draws,
                       levels,
                       cubica_allocate(job, rows, draws),
                       NEW(job, double, rows),
                       NEW(job, int, rows),
                       cubica_allocate(job, MIN(job->threads, rows), draws * sizeof(double)),
                       NEW(job, double, draws + 1),
                       bits};
    for (int count = 1; count < draws; count++)
        c.surprise[count] = log((double)draws / count) * count / draws;
    cubica_parallel(job, rows, 1000.0 * rows * draws, code_row, &c);
    for (c.row = 1; c.row < rows; c.row++) {
        cubica_parallel(job, c.row, 30.0 * c.row * draws, count_pair, &c);
        cubica_poll_at(job, (int64_t)c.row * c.row, (int64_t)rows * rows);
    }
    cubica_mirror_lower(bits);
    cubica_release(job, mark);
    return bits;
}
