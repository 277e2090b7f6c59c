#include "methods/method.h"

#include "prepare/screen.h"

/* The sources still get unit variance on all samples. */
static void separate_screened(fit *fit) {
    const prepared whole = fit->input;
    screening screened = cubica_screen(fit->job, &whole, fit->remarks);
    fit->input = screened.rest;
    fit->method->separate(fit);
    if (screened.count == 0)
        return;
    fit->left_out = screened.spans;
    fit->left_out_count = screened.count;
    fit->left_out_samples = dataset_samples(&whole.white) - dataset_samples(&screened.rest.white);
    fit->input = cubica_extend_basis(fit->job, &screened.rest, &whole);
}

void cubica_run_method(fit *fit, const survey *survey, precision precision) {
    job *job = fit->job;
    fit->input = cubica_prepare(job, survey, precision, fit->remarks);
    fit->unmixing = follows_textbook(fit) ? cubica_clone(job, fit->input.start)
                                          : cubica_identity(job, dataset_rows(&fit->input.white));
    cubica_begin_stage(job, fit->method->info.name);
    (fit->method->screened ? separate_screened : fit->method->separate)(fit);
}
