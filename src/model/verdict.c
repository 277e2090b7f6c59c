#include "model/verdict.h"

#include <inttypes.h>

static double *predicted_sirs(job *job, matrix leaks) {
    double *decibels = NEW(job, double, leaks.rows);
    for (int i = 0; i < leaks.rows; i++)
        decibels[i] = predicted_sir(leaks, i);
    return decibels;
}

static void gather_group(matrix leaks, int member, int64_t group, int64_t *groups) {
    for (int other = 0; other < leaks.rows; other++)
        if (groups[other] == 0 && fmin(AT(leaks, member, other), AT(leaks, other, member)) > FLAGGED_LEAK) {
            groups[member] = groups[other] = group;
            gather_group(leaks, other, group, groups);
        }
}

static int64_t *arbitrary_groups(const fit *fit) {
    const int k = fit->leaks.rows;
    int64_t *groups = NEW(fit->job, int64_t, k), count = 0;
    bool *flagged = NEW(fit->job, bool, k);
    for (int i = 0; i < k; i++) {
        if (groups[i] == 0)
            gather_group(fit->leaks, i, count + 1, groups);
        count = MAX(count, groups[i]);
        flagged[i] = groups[i] != 0;
    }
    if (count > 0)
        cubica_remark(
            fit->remarks, "arbitrary",
            "%s are an arbitrary rotation of each other: in these samples, %s finds "
            "too little to tell them apart, as with Gaussian noise. The other components are not affected",
            cubica_list_members(fit->job, "component", flagged, k, nullptr, fit->input.white.x->count_from),
            fit->method->info.name);
    return groups;
}

static bool has_few_samples(const fit *fit) {
    const int64_t k = fit->unmixing.rows;
    return k > 1 && dataset_samples(&fit->input.white) < k * MAX(k, 20);
}

void cubica_judge_fit(const fit *fit, field_list *fields) {
    const int64_t k = fit->unmixing.rows;
    if (k == 1)
        cubica_remark(fit->remarks, nullptr, "there is only one component, so nothing was separated");
    if (fit->options->components > k)
        cubica_remark(fit->remarks, "rank", "%d components were asked for, but the data have rank %" PRId64,
                      fit->options->components, k);
    if (has_few_samples(fit))
        cubica_remark(fit->remarks, "few-samples",
                      "%" PRId64 " samples are too few for %" PRId64 " components, so the "
                      "fit will find chance structure; give more samples or ask for fewer components",
                      dataset_samples(&fit->input.white), k);
    if (fit->leaks.values) {
        cubica_add_field(fields, "predicted_sir", predicted_sirs(fit->job, fit->leaks), &k);
        cubica_add_field(fields, "arbitrary", arbitrary_groups(fit), &k);
    }
}

static const char *likely_cause(const fit *fit) {
    if (fit->options->sweeps > 0)
        return "the number of sweeps was fixed; raise it, or leave it out";
    if (fit->outcome.stalled)
        return "no step improves the fit any more, so the tolerance is likely finer than the arithmetic";
    if (fit->options->max_iterations > 0)
        return "the limit on iterations is likely too low";
    if (has_few_samples(fit))
        return "there are too few samples for so many components";
    return "some sources are likely too close to Gaussian, or too alike, for this method";
}

void cubica_warn_unconverged(const fit *fit) {
    cubica_remark(fit->remarks, "convergence",
                  "%s did not converge in %d iteration%s, and its best model is returned: %s",
                  fit->method->info.name, fit->outcome.iterations, plural(fit->outcome.iterations),
                  likely_cause(fit));
}
