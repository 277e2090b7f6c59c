/* The driver of every fit: prepares the samples, runs the method, and makes a model of what it found. */
#include "engine/blocks.h"
#include "linalg/order.h"
#include "methods/ladder.h"
#include "model/model.h"
#include "model/stability.h"
#include "model/verdict.h"
#include "prepare/levels.h"

static precision precision_for(const cubica_options *options) {
    /* Single-precision tiles leave errors near 1e-7 in a gradient. */
    bool needs_double = options->score || (options->tolerance > 0 && options->tolerance < 1e-6);
    return (options->precision ? is_choice(options->precision, "double") : needs_double) ? DOUBLE : SINGLE;
}

static void separate(fit *fit, const cubica_signals *x) {
    job *job = fit->job;
    if (fit->options->components > x->channels)
        cubica_fail(job, CUBICA_BAD_OPTION, "%d components are more than the %d channels can give",
                    fit->options->components, x->channels);
    cubica_begin_stage(job, "whitening");
    survey survey = cubica_survey_channels(job, x, cubica_select_samples(job, x->samples));
    cubica_warn_of_clipping(job, &survey, fit->remarks);
    cubica_run_method(fit, &survey, precision_for(fit->options));
}

/* The mixing matrix in the survey's units. */
static matrix find_mixing(const fit *fit) {
    matrix inverse = cubica_inverse(fit->job, fit->unmixing);
    if (!inverse.values || !isfinite(cubica_largest_entry(inverse)))
        cubica_fail(fit->job, CUBICA_BAD_OPTION,
                    "%s broke down: its unmixing matrix is singular. The input is "
                    "finite, so try other options or another method",
                    fit->method->info.name);
    return cubica_times(fit->job, fit->input.colouring, inverse);
}

/* The variance that each component adds to the channels, over their total. */
static double *variance_shares(const fit *fit, matrix mixing) {
    job *job = fit->job;
    const double *units = cubica_relative_units(job, &fit->input.survey);
    matrix weighted = cubica_times(job, fit->unmixing, fit->input.covariance);
    double *shares = NEW(job, double, mixing.columns), total = 0;
    for (int c = 0; c < mixing.rows; c++)
        total += square(units[c]) * AT(fit->input.survey.covariance, c, c);
    for (int i = 0; i < mixing.columns; i++) {
        for (int c = 0; c < mixing.rows; c++)
            shares[i] += square(units[c] * AT(mixing, c, i));
        shares[i] *= cubica_inner(matrix_rows(weighted, i, 1), matrix_rows(fit->unmixing, i, 1)) / total;
    }
    return shares;
}

/* The signed permutation that sorts by share, and makes the largest entry of each mixing column positive. */
static matrix canonical_order(const fit *fit, matrix mixing) {
    const double *shares = variance_shares(fit, mixing), *scale = fit->input.white.scale;
    matrix order = cubica_zeros(fit->job, mixing.columns, mixing.columns);
    for (int i = 0; i < mixing.columns; i++) {
        double largest = 0;
        for (int c = 0; c < mixing.rows; c++)
            largest =
                fabs(AT(mixing, c, i) / scale[c]) > fabs(largest) ? AT(mixing, c, i) / scale[c] : largest;
        AT(order, falling_place(shares, mixing.columns, i), i) = copysign(1, largest);
    }
    return order;
}

static void make_canonical(fit *fit) {
    job *job = fit->job;
    cubica_unit_variance(job, fit->unmixing, fit->input.covariance);
    matrix order = canonical_order(fit, find_mixing(fit));
    fit->unmixing = cubica_times(job, order, fit->unmixing);
    for (size_t i = 0; i < entries(order); i++)
        order.values[i] = fabs(order.values[i]);
    if (fit->leaks.values)
        fit->leaks = cubica_congruent(job, order, fit->leaks);
}

static void add_matrix(field_list *fields, const char *name, matrix m) {
    cubica_add_field(fields, name, m.values, (int64_t[]){m.rows, m.columns});
}

static matrix in_callers_units(job *job, matrix on_scaled_channels, const double *scale) {
    matrix m = cubica_clone(job, on_scaled_channels);
    for (size_t i = 0; i < entries(m); i++)
        m.values[i] *= scale[i % m.columns];
    return m;
}

static void add_matrices(const fit *fit, field_list *fields) {
    job *job = fit->job;
    const dataset *white = &fit->input.white;
    matrix mixing = find_mixing(fit), mean = cubica_zeros(job, mixing.rows, 1);
    add_matrix(fields, "variance_shares", (matrix){variance_shares(fit, mixing), mixing.columns});
    for (int c = 0; c < mixing.rows; c++) {
        mean.values[c] = white->shift[c] / white->scale[c];
        cubica_scale(matrix_rows(mixing, c, 1), 1 / white->scale[c]);
    }
    add_matrix(fields, "mean", mean);
    add_matrix(fields, "mixing", mixing);
    add_matrix(fields, "unmixing",
               in_callers_units(job, cubica_times(job, fit->unmixing, white->whitening), white->scale));
    if (fit->trace.values) {
        add_matrix(fields, "trace", fit->trace);
        add_matrix(fields, "trace_start", in_callers_units(job, white->whitening, white->scale));
    }
}

static void fit_instantaneous(fit *fit, const cubica_signals *x, field_list *fields) {
    separate(fit, x);
    if (fit->options->canonical != CUBICA_NO)
        make_canonical(fit);
    add_matrices(fit, fields);
    cubica_add_integer(fit->job, fields, "samples",
                       dataset_samples(&fit->input.white) - fit->left_out_samples);
    cubica_add_field(fields, "chosen", fit->chosen ? &fit->chosen : nullptr, nullptr);
    cubica_add_field(fields, "left_out", fit->left_out, (int64_t[]){fit->left_out_count, 2});
    cubica_judge_fit(fit, fields);
    if (fit->options->bootstrap > 0)
        cubica_add_field(fields, "stability", cubica_stability(fit), (int64_t[]){fit->unmixing.rows});
}

static void fit_convolutive(fit *fit, const cubica_signals *x, field_list *fields) {
    job *job = fit->job;
    cubica_begin_stage(job, fit->method->info.name);
    room_solution solution = fit->method->separate_room(job, x);
    const room_filters *found = &solution.filters;
    const int64_t bins = found->frame_length / 2 + 1, n = found->channels, k = found->components;
    cubica_add_integer(job, fields, "samples", cubica_select_samples(job, x->samples).samples);
    cubica_add_integer(job, fields, "frame_length", found->frame_length);
    cubica_add_integer(job, fields, "hop", found->hop);
    cubica_add_field(fields, "mean", found->mean, &n);
    cubica_add_field(fields, "variance_shares", solution.variance_shares, &k);
    cubica_add_field(fields, "filters", found->filters, (int64_t[]){bins, k, n, 2});
    cubica_add_field(fields, "responses", found->responses, (int64_t[]){bins, n, k, 2});
    fit->outcome = (outcome){solution.iterations, solution.converged};
    if (solution.warning)
        cubica_remark(fit->remarks, "rank", "%s", solution.warning);
}

static void add_remarks(job *job, const remarks *remarks, field_list *fields) {
    const char **warnings = NEW(job, const char *, MOST_REMARKS),
               **kinds = NEW(job, const char *, MOST_REMARKS);
    const char **notes = NEW(job, const char *, MOST_REMARKS);
    int64_t warning_count = 0, note_count = 0;
    for (int i = 0; i < remarks->count; i++) {
        if (remarks->kinds[i]) {
            kinds[warning_count] = remarks->kinds[i];
            warnings[warning_count++] = remarks->texts[i];
        } else {
            notes[note_count++] = remarks->texts[i];
        }
    }
    cubica_add_field(fields, "warnings", warnings, &warning_count);
    cubica_add_field(fields, "warning_kinds", kinds, &warning_count);
    cubica_add_field(fields, "notes", notes, &note_count);
}

static void fit_model(job *job, const cubica_signals *x, cubica_model **model) {
    fit fit = {job, job->options, cubica_checked_method(job), NEW(job, remarks, 1)};
    field_list fields = {};
    cubica_check_view(job, x);
    (fit.method->info.convolutive ? fit_convolutive : fit_instantaneous)(&fit, x, &fields);
    if (!fit.outcome.converged)
        cubica_warn_unconverged(&fit);
    cubica_add_integer(job, &fields, "format", CUBICA_MODEL_FORMAT);
    cubica_add_integer(job, &fields, "converged", fit.outcome.converged);
    cubica_add_integer(job, &fields, "iterations", fit.outcome.iterations);
    cubica_add_field(&fields, "method", &fit.method->info.name, nullptr);
    cubica_add_field(&fields, "sample_rate", x->sample_rate > 0 ? &x->sample_rate : nullptr, nullptr);
    cubica_add_field(&fields, "names", x->names, (int64_t[]){x->channels});
    add_remarks(job, fit.remarks, &fields);
    *model = cubica_pack_model(job, fields.fields, fields.count);
}

cubica_status cubica_fit(const cubica_signals *x, const cubica_options *options, cubica_model **model,
                         cubica_error *error) {
    *model = nullptr;
    RETURN_JOB(options, error, fit_model, x, model);
}
