#include "methods/method.h"

void cubica_run_method(fit *fit, const survey *survey, precision precision) {
    job *job = fit->job;
    fit->input = cubica_prepare(job, survey, precision, fit->remarks);
    fit->unmixing = follows_textbook(fit) ? cubica_clone(job, fit->input.start)
                                          : cubica_identity(job, dataset_rows(&fit->input.white));
    cubica_begin_stage(job, fit->method->info.name);
    fit->method->separate(fit);
}
