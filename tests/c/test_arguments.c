/* Public calls refuse bad arguments, with a message that names the cause. */
#include "calls.h"
#include "support.h"

static const char *const NAMES[CALL_CHANNELS] = {"Fz", "Cz", "Pz"};

static void assert_every_call_refuses(void (*spoil)(call_site *site), const char *words) {
    int wrong = 0;
    for (int i = 0; call_at(i); i++) {
        if (call_at(i)->has_own_input)
            continue;
        call_site *site = new_site(call_at(i));
        spoil(site);
        cubica_status status = call_at(i)->run(site);
        if (status != CUBICA_BAD_INPUT || !strstr(site->error.message, words)) {
            print_error("%s gave status %d, \"%s\"\n", call_at(i)->name, status, site->error.message);
            wrong++;
        }
        free(site);
    }
    assert_int_equal(wrong, 0);
}

#define REFUSAL(name, words, ...)                                                                            \
    static void name##_spoil(call_site *site) {                                                              \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    static void name(void **) {                                                                              \
        assert_every_call_refuses(name##_spoil, words);                                                      \
    }

static const double *with_value(const cubica_signals *x, double value) {
    static double copy[CALL_SAMPLES * CALL_CHANNELS];
    memcpy(copy, x->data, sizeof copy);
    copy[1234 * CALL_CHANNELS + 1] = value;
    return copy;
}

REFUSAL(no_data, "no data", site->x.data = nullptr)
REFUSAL(unknown_type, "unknown type", site->x.type = CUBICA_U64 + 1)
REFUSAL(negative_length, "samples", site->x.samples = -1)
REFUSAL(no_channels, "channels", site->x.channels = 0)
REFUSAL(too_many_channels, "limit", site->x.channels = CUBICA_MAX_CHANNELS + 1)
REFUSAL(not_a_number, "sample 1234 of channel 1 is NaN", site->x.data = with_value(&site->x, NAN))
REFUSAL(infinity, "sample 1235 of channel \"Cz\" is infinite", site->x.data = with_value(&site->x, -INFINITY),
        site->x.names = NAMES, site->x.count_from = 1)

static cubica_signals mixture(void) {
    call_site *site = new_site(call_at(0));
    cubica_signals x = site->x;
    free(site);
    return x;
}

static void assert_fit_refused(const cubica_signals *x, cubica_options options, const char *words) {
    cubica_model *model = (cubica_model *)&options;
    assert_refused(cubica_fit(x, &options, &model, &error), words);
    assert_null(model);
    assert_int_not_equal(cubica_fit(x, &options, &model, nullptr), CUBICA_OK);
}

static void bad_options(void **) {
    const cubica_span backwards[] = {{50, 90}, {0, 40}}, beyond = {0, CALL_SAMPLES + 1},
                      all = {0, CALL_SAMPLES};
    const struct {
        cubica_options options;
        const char *words;
    } cases[] = {
        {{"pca"}, "no method \"pca\""},
        {{.components = CALL_CHANNELS + 1}, "4 components"},
        {{"jade", .schedule = "pairwise"}, "schedule does not apply"},
        {{"sobi", .lags = {(double[]){1, -2}, 2}}, "lag cannot be -2"},
        {{"sobi", .lags = {(double[]){1.5}, 1}}, "lag cannot be 1.5"},
        {{"sobi", .lags = {(double[]){CALL_SAMPLES}, 1}}, "does not fit"},
        {{"picard", .start = {(double[]){1, 2}, 2}}, "start"},
        {{.segment_count = 1}, "segments is missing"},
        {{.segments = backwards, .segment_count = 2}, "precedes"},
        {{.segments = &beyond, .segment_count = 1}, "does not lie within"},
        {{.exclude = &beyond, .exclude_count = 1}, "does not lie within"},
        {{.exclude = &all, .exclude_count = 1}, "more samples than channels"},
    };
    const cubica_signals x = mixture();
    for (int i = 0; i < LENGTH(cases); i++)
        assert_fit_refused(&x, cases[i].options, cases[i].words);
}

static void every_option_refuses_nonsense(void **) {
    const cubica_option_info *info = nullptr;
    for (int i = 0; (info = cubica_option_at(i)); i++)
        for (int variant = 0; variant < 2 && info->type != CUBICA_OPTION_FLAG; variant++) {
            cubica_options options = {};
            for (int m = 0; !cubica_method_takes(options.method, info->name); m++)
                options.method = cubica_method_at(m)->name;
            void *member = (char *)&options + info->offset;
            const double real = variant ? NAN : -1;
            if (info->type == CUBICA_OPTION_INT)
                *(int *)member = variant ? INT32_MAX : -1;
            else if (info->type == CUBICA_OPTION_REAL)
                *(double *)member = real;
            else if (info->type == CUBICA_OPTION_CHOICE)
                *(const char **)member = variant ? info->choices : "";
            else
                *(cubica_list *)member = (cubica_list){variant ? &real : nullptr, 1};
            assert_refused(cubica_check_options(&options, &error), info->name);
        }
    assert_null(cubica_option_at(-1));
    assert_null(cubica_method_at(-1));
}

static void too_little_to_fit(void **) {
    static const double zeros[CALL_SAMPLES * CALL_CHANNELS];
    cubica_signals x = mixture(), flat = x;
    flat.data = zeros;
    const cubica_signals sideways = cubica_planar(x.data, CUBICA_F64, CALL_CHANNELS, 100),
                         empty = cubica_slice(&x, 0, 0);
    assert_fit_refused(&sideways, (cubica_options){}, "transpose");
    for (int m = 0; cubica_method_at(m); m++) {
        cubica_options options = {cubica_method_at(m)->name};
        assert_fit_refused(nullptr, options, "no data");
        assert_fit_refused(&empty, options, "samples");
        assert_fit_refused(&flat, options, "channel");
    }
}

static void a_model_refuses_what_does_not_fit_it(void **) {
    static double values[CALL_SAMPLES * CALL_CHANNELS];
    const cubica_signals x = mixture(), narrow = cubica_interleaved_f64(x.data, CALL_SAMPLES, 2);
    const cubica_buffer out = cubica_interleaved_buffer(values, CUBICA_F64, CALL_CHANNELS);
    const cubica_buffer bad[] = {{nullptr, CUBICA_F64}, {values, CUBICA_I16}};
    for (int convolutive = 0; convolutive < 2; convolutive++) {
        cubica_model *model = nullptr;
        assert_ok(cubica_fit(&x, &(cubica_options){convolutive ? "auxiva" : "jade"}, &model, &error));
        assert_refused(cubica_transform(model, &narrow, &out, nullptr, &error), "the input has 2");
        assert_refused(cubica_inverse_transform(model, &narrow, &out, nullptr, &error), "the input has 2");
        assert_refused(cubica_remove(model, &x, (int[]){3}, 1, &out, nullptr, &error), "no component 3");
        assert_refused(cubica_remove(model, &x, (int[]){0, -1}, 2, &out, nullptr, &error), "no component -1");
        assert_refused(cubica_transform(model, &x, nullptr, nullptr, &error), "buffer");
        for (int i = 0; i < LENGTH(bad); i++) {
            assert_refused(cubica_transform(model, &x, &bad[i], nullptr, &error), "buffer");
            assert_refused(cubica_inverse_transform(model, &x, &bad[i], nullptr, &error), "buffer");
            assert_refused(cubica_remove(model, &x, (int[]){}, 1, &bad[i], nullptr, &error), "buffer");
            assert_refused(cubica_copy(&x, &bad[i], &error), "buffer");
        }
        assert_null(cubica_model_field(model, "colour"));
        assert_null(cubica_model_field_at(model, -1));
        cubica_model_free(model);
    }
    assert_refused(cubica_apply_matrix(values, 0, &x, &out, nullptr, &error), "no rows");
    cubica_model_free(nullptr);
}

static void spoilt_fields_are_named(void **) {
    enum { MOST_FIELDS = 64 };
    const cubica_signals x = mixture();
    cubica_model *model = nullptr, *copy = nullptr;
    assert_ok(cubica_fit(&x, nullptr, &model, &error));
    cubica_field fields[MOST_FIELDS];
    int count = 0;
    for (; cubica_model_field_at(model, count); count++)
        fields[count] = *cubica_model_field_at(model, count);
    for (int i = 0; i < count; i++) {
        const cubica_field whole = fields[i];
        fields[count] = whole;
        assert_refused(cubica_model_from_fields(fields, count + 1, &copy, &error), whole.name);
        fields[i].type = whole.type == CUBICA_FIELD_TEXT ? CUBICA_FIELD_INT : CUBICA_FIELD_TEXT;
        assert_refused(cubica_model_from_fields(fields, count, &copy, &error), whole.name);
        fields[i] = whole;
        fields[i].rank = whole.rank ? whole.rank - 1 : 1;
        assert_refused(cubica_model_from_fields(fields, count, &copy, &error), whole.name);
        fields[i] = whole;
    }
    assert_refused(cubica_model_from_fields(fields, 0, &copy, &error), "lacks");
    assert_null(copy);
    cubica_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_data),
                                       cmocka_unit_test(unknown_type),
                                       cmocka_unit_test(negative_length),
                                       cmocka_unit_test(no_channels),
                                       cmocka_unit_test(too_many_channels),
                                       cmocka_unit_test(not_a_number),
                                       cmocka_unit_test(infinity),
                                       cmocka_unit_test(bad_options),
                                       cmocka_unit_test(every_option_refuses_nonsense),
                                       cmocka_unit_test(too_little_to_fit),
                                       cmocka_unit_test(a_model_refuses_what_does_not_fit_it),
                                       cmocka_unit_test(spoilt_fields_are_named)};
    return cmocka_run_group_tests(tests, prepare_calls, release_calls);
}
