/* The likelihood of extended Infomax (Lee, Girolami and Sejnowski 1999), maximised as in P. Ablin, J.-F.
 * Cardoso and A. Gramfort, "Faster independent component analysis by preconditioning with Hessian
 * approximations" and "Faster ICA under orthogonal constraint" (2018). */
#include "methods/densities.h"

static void separate(fit *fit) {
    const bool orthogonal_by_default = *(const bool *)fit->method->variant;
    const cubica_options *options = fit->options;
    fixed_density density = {options->density, flag_or(options->orthogonal, orthogonal_by_default),
                             flag_or(options->extended, true), LARGEST_GRADIENT,
                             tolerance_or(fit, fmax(1e-6, 0.02 * sampling_error(&fit->input.white)))};
    /* The score y - y^3, and one whose loss is bounded, belong to no density. */
    bool unbounded = density.extended ? is_choice(density.name, "cube") : is_choice(density.name, "exp");
    if (unbounded && !density.orthogonal && !follows_textbook(fit))
        cubica_fail(fit->job, CUBICA_BAD_OPTION,
                    "without the orthogonal constraint, the %s %s density has no maximum "
                    "likelihood; set orthogonal",
                    density.extended ? "extended" : "plain", density.name);
    cubica_fit_fixed_density(fit, &density);
}

static const char OPTIONS[] =
    "density orthogonal extended history line_searches curvature_floor " DROP_IN_OPTIONS;

const method cubica_infomax_methods[] = {
    {{"infomax", "the extended Infomax likelihood"}, OPTIONS, separate, &(bool){false}},
    {{"picard", "Picard-O: the same likelihood with uncorrelated sources"}, OPTIONS, separate, &(bool){true}},
    {},
};
