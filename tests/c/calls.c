#include "calls.h"

#include "support.h"

enum { N = CALL_CHANNELS, MOST_CALLS = 100, MOST_FIELDS = 32 };

static double mixture[CALL_SAMPLES * N];
static cubica_signals clean;
static cubica_model *plain_model, *room_model;
static call calls[MOST_CALLS];
static int call_count;

static cubica_status keep_model(call_site *site, cubica_status status, cubica_model *model) {
    if ((status == CUBICA_OK) != (model != nullptr))
        abort(); /* cmocka's failures are for the main thread alone */
    if (model) {
        const cubica_field *field =
            cubica_model_field(model, cubica_model_unmixing(model) ? "unmixing" : "filters");
        memcpy(site->out, field->values, field->shape[0] * field->shape[1] * sizeof(double));
    }
    cubica_model_free(model);
    return status;
}

static cubica_status fit(call_site *site) {
    cubica_model *model = nullptr;
    cubica_status status = cubica_fit(&site->x, &site->options, &model, &site->error);
    return keep_model(site, status, model);
}

static cubica_status highpass(call_site *site) {
    cubica_highpass *filter = nullptr;
    cubica_buffer out = cubica_interleaved_buffer(site->out, CUBICA_F64, N);
    cubica_status status = cubica_highpass_open(&site->x, 4, &site->options, &filter, &site->error);
    if (status == CUBICA_OK)
        status = cubica_copy(cubica_highpass_signals(filter), &out, &site->error);
    cubica_highpass_free(filter);
    return status;
}

static cubica_status report(call_site *site) {
    char *html = nullptr;
    cubica_report_options contents = {.references = &clean, .removed = (int[]){1}, .removed_count = 1};
    cubica_status status =
        cubica_report(plain_model, &site->x, &contents, &site->options, &html, &site->error);
    if (status == CUBICA_OK)
        site->out[0] = (double)strlen(html);
    cubica_report_free(html);
    return status;
}

static cubica_status find_artifacts(call_site *site) {
    site->x.sample_rate = 250;
    return cubica_find_artifacts(plain_model, &site->x, nullptr, nullptr, &site->options, (void *)site->out,
                                 &site->error);
}

static cubica_status convolve(call_site *site) {
    cubica_signals responses[N] = {cubica_slice(&clean, 0, 5), cubica_slice(&clean, 9, 70),
                                   cubica_slice(&clean, 99, 1)};
    cubica_buffer out = cubica_interleaved_buffer(site->out, CUBICA_F64, N);
    return cubica_convolve(&site->x, responses, &out, &site->options, &site->error);
}

static cubica_status score_gain(call_site *site) {
    return cubica_score_gain(mixture, mixture + 99, N, N, nullptr, site->out, nullptr, site->out + 1, nullptr,
                             &site->error);
}

static cubica_status model_from_fields(call_site *site) {
    cubica_field fields[MOST_FIELDS];
    int count = 0;
    for (; count < MOST_FIELDS && cubica_model_field_at(room_model, count); count++)
        fields[count] = *cubica_model_field_at(room_model, count);
    cubica_model *model = nullptr;
    cubica_status status = cubica_model_from_fields(fields, count, &model, &site->error);
    return keep_model(site, status, model);
}

/* A cluster whose blocks are slices of the mixture. Its workers' calls fail as the fit's own do. */
static const int64_t EDGES[] = {0, 1700, CALL_SAMPLES};

static cubica_status run_share(const cubica_pass_request *request, const cubica_share *share,
                               cubica_error *error) {
    static const cubica_options alone = {.threads = 1};
    alignas(64) float tiles[CALL_SAMPLES * N];
    cubica_signals samples =
        cubica_slice(&clean, EDGES[share->block], EDGES[share->block + 1] - EDGES[share->block]);
    cubica_block block = {share->block, &samples, share->tile_bytes ? tiles : nullptr, share->tile_bytes};
    cubica_status status =
        block.tiles ? cubica_pack_block(&block, request->dataset, &alone, error) : CUBICA_OK;
    if (status != CUBICA_OK)
        return status;
    return cubica_run_block(&block, request->dataset, request->pass, share->sums, share->sum_count, &alone,
                            error);
}

static cubica_status run_shares(void *, const cubica_pass_request *request, cubica_error *error) {
    cubica_status status = CUBICA_OK;
    for (int i = 0; status == CUBICA_OK && i < request->share_count; i++)
        status = run_share(request, &request->shares[i], error);
    return status;
}

static cubica_status gather(void *, const int64_t *samples, int64_t count, void *out, cubica_error *) {
    for (int64_t i = 0; i < count; i++)
        memcpy((double *)out + i * N, mixture + samples[i] * N, N * sizeof(double));
    return CUBICA_OK;
}

static cubica_status read_mixture(void *, int64_t first, int64_t count, void *out, cubica_error *) {
    memcpy(out, mixture + first * N, count * N * sizeof(double));
    return CUBICA_OK;
}

static cubica_status fit_on_cluster(call_site *site) {
    static const cubica_cluster cluster = {EDGES, LENGTH(EDGES) - 1, run_shares, gather};
    site->x = cubica_streamed(read_mixture, nullptr, CUBICA_F64, CALL_SAMPLES, N);
    site->x.cluster = &cluster;
    return fit(site);
}

#define X &site->x
#define OPTIONS &site->options
#define OUT(offset) (void *)(site->out + (offset))
#define BUFFER &(cubica_buffer){site->out, CUBICA_F64, N * sizeof(double), sizeof(double)}
#define PLAIN_CALLS(CALL)                                                                                    \
    CALL(transform, cubica_transform, plain_model, X, BUFFER, OPTIONS)                                       \
    CALL(inverse_transform, cubica_inverse_transform, plain_model, X, BUFFER, OPTIONS)                       \
    CALL(remove_one, cubica_remove, plain_model, X, (int[]){1}, 1, BUFFER, OPTIONS)                          \
    CALL(room_transform, cubica_transform, room_model, X, BUFFER, OPTIONS)                                   \
    CALL(room_inverse_transform, cubica_inverse_transform, room_model, X, BUFFER, OPTIONS)                   \
    CALL(room_remove_one, cubica_remove, room_model, X, (int[]){1}, 1, BUFFER, OPTIONS)                      \
    CALL(apply_matrix, cubica_apply_matrix, mixture, N, X, BUFFER, OPTIONS)                                  \
    CALL(rank, cubica_rank, X, OPTIONS, OUT(0))                                                              \
    CALL(principal_axes, cubica_principal_axes, X, OPTIONS, OUT(0), OUT(10), OUT(20))                        \
    CALL(is_convolutive, cubica_is_convolutive, X, OPTIONS, OUT(0))                                          \
    CALL(match, cubica_match, &clean, X, OPTIONS, OUT(0), OUT(10), OUT(20), OUT(30))                         \
    CALL(describe, cubica_describe, X, OPTIONS, OUT(0))                                                      \
    CALL(density, cubica_density, X, 20, 4, OPTIONS, OUT(0))                                                 \
    CALL(dependence, cubica_dependence, X, OPTIONS, OUT(0))                                                  \
    CALL(information_reduction, cubica_information_reduction, X, mixture, 2, OPTIONS, OUT(0))                \
    CALL(bss_eval, cubica_bss_eval, &(cubica_signals){mixture, CUBICA_F64, CALL_SAMPLES, 2, 16, 8}, X,       \
         OPTIONS, OUT(0), OUT(10), OUT(20), OUT(30))

#define DEFINE(name, function, ...)                                                                          \
    static cubica_status name(call_site *site) {                                                             \
        return function(__VA_ARGS__, &site->error);                                                          \
    }
PLAIN_CALLS(DEFINE)

static const cubica_span SEGMENTS[] = {{0, 1500}, {1600, CALL_SAMPLES}}, EXCLUDED = {40, 90};

#define LIST(name, ...) {#name, name},
static const call OTHER_CALLS[] = {
    {"pairwise fit", fit, {"cubica34", .schedule = "pairwise", .trace = CUBICA_YES}},
    {"deflation", fit, {"fastica", .algorithm = "deflation"}},
    {"bootstrap", fit, {"cubica4", .max_iterations = 2, .bootstrap = 2}},
    {"robust sons", fit, {"sons", .robust = CUBICA_YES}},
    {"fit without room to pack", fit, {"picard", .memory = 1000}},
    {"fit of segments", fit, {.components = 2, .max_iterations = 3, .segments = SEGMENTS, 2, &EXCLUDED, 1}},
    {"highpass", highpass},
    {"find_artifacts", find_artifacts},
    {"report", report},
    {"convolve", convolve},
    {"score_gain", score_gain, .has_own_input = true},
    {"model_from_fields", model_from_fields, .has_own_input = true},
    {"picard on a cluster", fit_on_cluster, {"picard", .max_iterations = 2}, .has_own_input = true},
    {"sobi on a cluster", fit_on_cluster, {"sobi"}, .has_own_input = true},
    PLAIN_CALLS(LIST)};

int prepare_calls(void **) {
    fill_mixture(mixture, CALL_SAMPLES, N, 1);
    clean = cubica_interleaved_f64(mixture, CALL_SAMPLES, N);
    clean.sample_rate = 8000;
    for (const cubica_method_info *method = nullptr; (method = cubica_method_at(call_count));)
        calls[call_count++] = (call){method->name, fit, {method->name, .max_iterations = 3}};
    for (int i = 0; i < LENGTH(OTHER_CALLS); i++)
        calls[call_count++] = OTHER_CALLS[i];
    assert_ok(cubica_fit(&clean, &(cubica_options){"cubica34"}, &plain_model, &error));
    assert_ok(cubica_fit(&clean, &(cubica_options){"auxiva"}, &room_model, &error));
    return 0;
}

int release_calls(void **) {
    cubica_model_free(plain_model);
    cubica_model_free(room_model);
    return 0;
}

const call *call_at(int index) {
    return index < call_count ? &calls[index] : nullptr;
}

call_site *new_site(const call *call) {
    call_site *site = calloc(1, sizeof *site);
    if (!site)
        abort();
    site->x = clean;
    site->options = call->options;
    return site;
}
