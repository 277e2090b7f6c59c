#include "solvers/descent.h"

#include <math.h>

enum { DEFAULT_HISTORY = 7, DEFAULT_LINE_SEARCHES = 10, ROW_SEARCHES = 3 };

/* Steps in a row that improve neither loss nor residual, after which both are taken to be rounding noise. */
enum { MOST_IDLE_STEPS = 25 };

/* The steps over which `least_gain` is judged. */
enum { GAIN_STEPS = 5 };

typedef struct {
    matrix step, change; /* of the gradient */
    double product, weight;
} memory;

typedef struct {
    job *job;
    const objective *objective;
    descent_limits limits;
    matrix unmixing, step;
    probe here, there;
    memory *history; /* a ring */
    int capacity, count, next;
    double recent_losses[GAIN_STEPS]; /* a ring */
} descent;

void cubica_count_step(job *job) {
    job->progress.iteration++;
    cubica_poll(job);
}

static probe new_probe(job *job, int size, bool has_angles) {
    return (probe){.gradient = cubica_zeros(job, size, size),
                   .curvature = cubica_zeros(job, size, size),
                   .row_losses = NEW(job, double, size),
                   .angles = has_angles ? cubica_zeros(job, size, size) : (matrix){}};
}

static void precondition_rotation(const descent *d, matrix q) {
    for (size_t i = 0; i < entries(q); i++)
        q.values[i] /= MAX(d->here.curvature.values[i], d->limits.curvature_floor);
}

/* Each pair's block is shifted until its lesser eigenvalue reaches the floor. A block is indefinite merely
 * because a source's scale is off, so where steps are limited the floor rises with that error. */
static void precondition_freely(const descent *d, matrix q) {
    const matrix h = d->here.curvature, g = d->here.gradient;
    const double damping = d->limits.longest_step > 0 ? 2 : 0;
    for (int i = 0; i < q.rows; i++) {
        AT(q, i, i) /= MAX(AT(h, i, i) + 1, d->limits.curvature_floor);
        for (int j = 0; j < i; j++) {
            double upper = AT(h, i, j), lower = AT(h, j, i);
            double floor = MAX(d->limits.curvature_floor, damping * (fabs(AT(g, i, i)) + fabs(AT(g, j, j))));
            double shift = floor - (upper + lower - sqrt(square(upper - lower) + 4)) / 2;
            upper += MAX(shift, 0);
            lower += MAX(shift, 0);
            double determinant = upper * lower - 1, q_ij = AT(q, i, j), q_ji = AT(q, j, i);
            AT(q, i, j) = (lower * q_ij - q_ji) / determinant;
            AT(q, j, i) = (upper * q_ji - q_ij) / determinant;
        }
    }
}

static memory *remembered(const descent *d, int age) {
    return &d->history[(d->next - 1 - age + d->capacity) % d->capacity];
}

static void two_loop_recursion(descent *d) {
    matrix q = d->step;
    cubica_assign(q, d->here.gradient);
    for (int age = 0; age < d->count; age++) {
        memory *past = remembered(d, age);
        past->weight = cubica_inner(past->step, q) / past->product;
        cubica_add_scaled(q, -past->weight, past->change);
    }
    (d->objective->orthogonal ? precondition_rotation : precondition_freely)(d, q);
    for (int age = d->count - 1; age >= 0; age--) {
        const memory *past = remembered(d, age);
        cubica_add_scaled(q, past->weight - cubica_inner(past->change, q) / past->product, past->step);
    }
    cubica_scale(q, -1);
}

/* How many times too long each row of the step is, and at least 1. Returns the greatest. */
static double measure_excess(const descent *d, double *excess) {
    double greatest = 1;
    for (int i = 0; i < d->step.rows; i++) {
        matrix row = matrix_rows(d->step, i, 1);
        excess[i] = fmax(1, sqrt(cubica_inner(row, row)) / d->limits.longest_step);
        greatest = fmax(greatest, excess[i]);
    }
    return greatest;
}

/* Without a history each pair's step descends by itself, so a source that wants to go far need not hold back
 * the rest. A history that asks for a wild step comes from pairs of quite another curvature, and is dropped.
 */
static void choose_step(descent *d) {
    if (d->count == 0 && d->objective->has_angles)
        cubica_assign(d->step, d->here.angles);
    else
        two_loop_recursion(d);
    if (d->limits.longest_step == 0)
        return;
    double *excess = NEW(d->job, double, d->step.rows), greatest = measure_excess(d, excess);
    if (d->count > 0 && greatest > 2) {
        d->count = 0;
        choose_step(d);
        return;
    }
    for (int i = 0; i < d->step.rows; i++)
        for (int j = 0; j < d->step.rows; j++)
            AT(d->step, i, j) /= d->count > 0 ? greatest : MAX(excess[i], excess[j]);
}

static matrix stepped(const descent *d) {
    if (d->objective->orthogonal)
        return cubica_times(d->job, cubica_exponential(d->job, d->step), d->unmixing);
    matrix moved = cubica_times(d->job, d->step, d->unmixing);
    cubica_add_scaled(moved, 1, d->unmixing);
    return moved;
}

/* Near the end the loss changes by less than its rounding error, but the slopes are still accurate, and by
 * the trapezoid rule their sum has the sign of the change (Hager and Zhang 2005). */
static bool is_lower(const descent *d) {
    double rise = d->there.loss - d->here.loss;
    double slopes = cubica_inner(d->here.gradient, d->step) + cubica_inner(d->there.gradient, d->step);
    return isfinite(rise + slopes) && (fabs(rise) > d->here.loss_noise ? rise < 0 : slopes < 0);
}

/* Where single spikes bend the loss, a few rows overshoot and would hold back all the rest. If those account
 * for the rise, this shortens them alone, to the least of a parabola, and returns true. */
static bool shorten_overshooting_rows(const descent *d) {
    const int size = d->step.rows;
    double *shares = NEW(d->job, double, size), overshoot = 0;
    for (int i = 0; i < size; i++) {
        const double slope = cubica_inner(matrix_rows(d->here.gradient, i, 1), matrix_rows(d->step, i, 1));
        const double rise = d->there.row_losses[i] - d->here.row_losses[i] - AT(d->step, i, i);
        shares[i] = rise > 0 ? fmin(fmax(slope / (slope - rise) / 2, 0.05), 0.5) : 1;
        overshoot += fmax(rise, 0);
    }
    if (!(overshoot > 1.02 * (d->there.loss - d->here.loss) + d->here.loss_noise))
        return false;
    for (int i = 0; i < size; i++)
        cubica_scale(matrix_rows(d->step, i, 1), shares[i]);
    return true;
}

static bool search_line(descent *d) {
    int tries = d->job->options->line_searches > 0 ? d->job->options->line_searches : DEFAULT_LINE_SEARCHES;
    job_mark mark = cubica_mark(d->job);
    bool lower = false;
    choose_step(d);
    for (int try = 0; try < tries && !lower; try++) {
        matrix trial = stepped(d);
        d->objective->evaluate(d->objective->context, trial, &d->there);
        lower = is_lower(d);
        if (lower)
            cubica_assign(d->unmixing, trial);
        else if (!d->limits.by_rows || try >= ROW_SEARCHES || !shorten_overshooting_rows(d))
            cubica_scale(d->step, 0.5);
        cubica_release(d->job, mark);
    }
    return lower;
}

static void move_on(descent *d) {
    double product = cubica_inner(d->there.gradient, d->step) - cubica_inner(d->here.gradient, d->step);
    if (product > 0) {
        memory *newest = &d->history[d->next];
        cubica_assign(newest->step, d->step);
        cubica_assign(newest->change, d->there.gradient);
        cubica_add_scaled(newest->change, -1, d->here.gradient);
        newest->product = product;
        d->next = (d->next + 1) % d->capacity;
        d->count = MIN(d->count + 1, d->capacity);
    }
    probe left = d->here;
    d->here = d->there;
    d->there = left;
}

static bool take_step(descent *d) {
    if (!search_line(d)) {
        if (d->count == 0)
            return false;
        d->count = 0;
        if (!search_line(d))
            return false;
    }
    move_on(d);
    return true;
}

static bool gains_too_little(descent *d, int steps) {
    double *oldest = &d->recent_losses[steps % GAIN_STEPS], gain = *oldest - d->here.loss;
    *oldest = d->here.loss;
    return steps >= GAIN_STEPS && fabs(gain) + d->here.loss_noise < d->limits.least_gain;
}

outcome cubica_descend(job *job, const objective *objective, descent_limits limits, matrix unmixing) {
    const int size = unmixing.rows;
    job_mark start = cubica_mark(job);
    descent d = {job,
                 objective,
                 limits,
                 unmixing,
                 cubica_zeros(job, size, size),
                 new_probe(job, size, objective->has_angles),
                 new_probe(job, size, objective->has_angles)};
    d.capacity = job->options->history > 0 ? job->options->history : DEFAULT_HISTORY;
    d.history = NEW(job, memory, d.capacity);
    for (int i = 0; i < d.capacity; i++)
        d.history[i] = (memory){cubica_zeros(job, size, size), cubica_zeros(job, size, size)};

    job_mark mark = cubica_mark(job);
    outcome result = {};
    double least_residual = INFINITY;
    int idle_steps = 0;
    objective->evaluate(objective->context, unmixing, &d.here);
    while (!result.stalled) {
        if (objective->adapt && objective->adapt(objective->context, &d.here))
            d.count = 0;
        cubica_release(job, mark);
        cubica_count_step(job);
        result.residual = d.here.residual;
        result.converged = gains_too_little(&d, result.iterations) || result.residual <= limits.tolerance;
        if (++result.iterations >= limits.max_iterations || result.converged)
            break;
        double before = d.here.loss;
        result.stalled = !take_step(&d);

        bool idle = before - d.here.loss <= d.here.loss_noise && d.here.residual >= least_residual;
        idle_steps = idle ? idle_steps + 1 : 0;
        least_residual = idle_steps == 0 ? d.here.residual : least_residual;
        result.stalled |= idle_steps == MOST_IDLE_STEPS;
    }
    if (result.converged && limits.last_step) {
        choose_step(&d);
        cubica_assign(unmixing, stepped(&d));
    }
    cubica_release(job, start);
    return result;
}
