#include "model/model.h"

#include "room/stft.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { OPTIONAL, ALWAYS, IF_INSTANTANEOUS, IF_CONVOLUTIVE } need;

/* A shape has a letter for each extent: n channels, k components, b bins, w warnings, * any, or a digit. */
static const struct field_rule {
    const char *name;
    cubica_field_type type;
    const char *shape;
    need need;
} RULES[] = {
    {"format", CUBICA_FIELD_INT, "", ALWAYS},
    {"method", CUBICA_FIELD_TEXT, "", ALWAYS},
    {"chosen", CUBICA_FIELD_TEXT, ""},
    {"samples", CUBICA_FIELD_INT, "", ALWAYS},
    {"sample_rate", CUBICA_FIELD_REAL, ""},
    {"converged", CUBICA_FIELD_INT, "", ALWAYS},
    {"iterations", CUBICA_FIELD_INT, "", ALWAYS},
    {"warnings", CUBICA_FIELD_TEXT, "w"},
    {"warning_kinds", CUBICA_FIELD_TEXT, "w"},
    {"notes", CUBICA_FIELD_TEXT, "*"},
    {"names", CUBICA_FIELD_TEXT, "n"},
    {"mean", CUBICA_FIELD_REAL, "n", ALWAYS},
    {"variance_shares", CUBICA_FIELD_REAL, "k", ALWAYS},
    {"predicted_sir", CUBICA_FIELD_REAL, "k"},
    {"arbitrary", CUBICA_FIELD_INT, "k"},
    {"stability", CUBICA_FIELD_REAL, "k"},
    {"unmixing", CUBICA_FIELD_REAL, "kn", IF_INSTANTANEOUS},
    {"mixing", CUBICA_FIELD_REAL, "nk", IF_INSTANTANEOUS},
    {"left_out", CUBICA_FIELD_INT, "*2"},
    {"trace", CUBICA_FIELD_REAL, "*5"},
    {"trace_start", CUBICA_FIELD_REAL, "kn"},
    {"frame_length", CUBICA_FIELD_INT, "", IF_CONVOLUTIVE},
    {"hop", CUBICA_FIELD_INT, "", IF_CONVOLUTIVE},
    {"filters", CUBICA_FIELD_REAL, "bkn2", IF_CONVOLUTIVE},
    {"responses", CUBICA_FIELD_REAL, "bnk2", IF_CONVOLUTIVE},
};
typedef struct field_rule field_rule;
static_assert(sizeof RULES / sizeof *RULES <= MOST_FIELDS, "a model has room for every field");

static const field_rule *rule_for(const char *name) {
    for (int i = 0; i < LENGTH(RULES); i++)
        if (strcmp(RULES[i].name, name) == 0)
            return &RULES[i];
    return nullptr;
}

static const cubica_field *find(const cubica_field *fields, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(fields[i].name, name) == 0)
            return &fields[i];
    return nullptr;
}

static size_t value_count(const cubica_field *field) {
    size_t count = 1;
    for (int axis = 0; axis < field->rank; axis++)
        count *= field->shape[axis];
    return count;
}

void cubica_add_field(field_list *list, const char *name, const void *values, const int64_t *shape) {
    const field_rule *rule = rule_for(name);
    cubica_field field = {rule->name, rule->type, (int)strlen(rule->shape), .values = values};
    for (int axis = 0; axis < field.rank; axis++)
        field.shape[axis] = shape[axis];
    if (values && value_count(&field) > 0)
        list->fields[list->count++] = field;
}

void cubica_add_integer(job *job, field_list *list, const char *name, int64_t value) {
    cubica_add_field(list, name, cubica_duplicate(job, &value, 1, sizeof value), nullptr);
}

/* `extents` holds what each letter has stood for so far. */
static void check_field(job *job, const cubica_field *field, const field_rule *rule, int64_t extents[128]) {
    bool widened = rule->type == CUBICA_FIELD_REAL && field->type == CUBICA_FIELD_INT;
    if (!field->values || (field->type != rule->type && !widened))
        cubica_fail(job, CUBICA_BAD_INPUT, "the model's field \"%s\" holds the wrong kind of value",
                    rule->name);
    bool fits = field->rank == (int)strlen(rule->shape);
    for (int axis = 0; fits && axis < field->rank; axis++) {
        int letter = (unsigned char)rule->shape[axis];
        if (extents[letter] == 0 || letter == '*')
            extents[letter] = letter >= '0' && letter <= '9' ? letter - '0' : field->shape[axis];
        fits = field->shape[axis] == extents[letter] && extents[letter] > 0;
    }
    if (!fits)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the shape of the model's field \"%s\" does not fit the other fields", rule->name);
    for (size_t i = 0; field->type == CUBICA_FIELD_REAL && i < value_count(field); i++)
        if (!isfinite(((const double *)field->values)[i]))
            cubica_fail(job, CUBICA_BAD_INPUT, "the model's field \"%s\" holds NaN or infinity", rule->name);
}

static int64_t integer_in(const cubica_field *field) {
    return *(const int64_t *)field->values;
}

static void check_frames(job *job, const cubica_field *fields, int count, const int64_t extents[128]) {
    int64_t length = integer_in(find(fields, count, "frame_length")),
            hop = integer_in(find(fields, count, "hop"));
    if (length < SHORTEST_FRAME || length > LONGEST_FRAME || (length & (length - 1)) ||
        extents['b'] != length / 2 + 1 || hop < length / (2 * HOPS_A_WINDOW) || hop > length / 2)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the model's fields \"frame_length\", \"hop\" and \"filters\" do not fit each other");
}

static void check_fields(job *job, const cubica_field *fields, int count, int64_t extents[128]) {
    const bool convolutive = find(fields, count, "filters");
    for (const field_rule *rule = RULES; rule < RULES + LENGTH(RULES); rule++) {
        const cubica_field *field = find(fields, count, rule->name);
        bool needed = rule->need == ALWAYS || rule->need == (convolutive ? IF_CONVOLUTIVE : IF_INSTANTANEOUS);
        if (field ? !needed && rule->need != OPTIONAL : needed)
            cubica_fail(job, CUBICA_BAD_INPUT, "the model %s the field \"%s\"",
                        field ? "cannot also have" : "lacks", rule->name);
        if (field)
            check_field(job, field, rule, extents);
        if (field && rule == RULES && integer_in(field) != CUBICA_MODEL_FORMAT)
            cubica_fail(job, CUBICA_BAD_INPUT,
                        "the model has format %" PRId64 ", but this version reads format %d; "
                        "it may need a newer cubica",
                        integer_in(field), CUBICA_MODEL_FORMAT);
    }
    for (int i = 0; i < count; i++)
        if (!rule_for(fields[i].name) || find(fields, count, fields[i].name) != &fields[i])
            cubica_fail(job, CUBICA_BAD_INPUT, "the model's field \"%.60s\" is unknown or repeated",
                        fields[i].name);
    if (extents['n'] > CUBICA_MAX_CHANNELS || extents['k'] > extents['n'])
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the model has more components than channels, or more than %d channels",
                    CUBICA_MAX_CHANNELS);
    if (!find(fields, count, "warnings") != !find(fields, count, "warning_kinds"))
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the model's fields \"warnings\" and \"warning_kinds\" go together");
    if (convolutive)
        check_frames(job, fields, count, extents);
}

static const char *text_at(const cubica_field *field, size_t index) {
    const char *text = ((const char *const *)field->values)[index];
    return text ? text : "";
}

/* Every kind of value takes 8 bytes; texts follow their pointers. */
static size_t packed_size(const cubica_field *field) {
    size_t bytes = 8 * value_count(field);
    for (size_t i = 0; field->type == CUBICA_FIELD_TEXT && i < value_count(field); i++)
        bytes += strlen(text_at(field, i)) + 1;
    return round_up((int64_t)bytes, 8);
}

static cubica_field pack_field(const cubica_field *field, const field_rule *rule, void *place) {
    const size_t count = value_count(field);
    char *text = (char *)place + 8 * count;
    for (size_t i = 0; i < count; i++) {
        if (rule->type == CUBICA_FIELD_TEXT) {
            ((const char **)place)[i] = text;
            text = stpcpy(text, text_at(field, i)) + 1;
        } else if (rule->type != field->type) {
            ((double *)place)[i] = (double)((const int64_t *)field->values)[i];
        } else {
            memcpy((char *)place + 8 * i, (const char *)field->values + 8 * i, 8);
        }
    }
    cubica_field packed = {rule->name, rule->type, field->rank, .values = place};
    memcpy(packed.shape, field->shape, field->rank * sizeof *packed.shape);
    return packed;
}

cubica_model *cubica_pack_model(job *job, const cubica_field *fields, int count) {
    int64_t extents[128] = {};
    check_fields(job, fields, count, extents);
    size_t bytes = sizeof(cubica_model);
    for (int i = 0; i < count; i++)
        bytes += packed_size(&fields[i]);
    cubica_model *model = malloc(bytes);
    if (!model)
        cubica_fail(job, CUBICA_NO_MEMORY, "out of memory: could not allocate the model");
    *model = (cubica_model){(int)extents['n'], (int)extents['k']};
    char *place = (char *)(model + 1);
    for (const field_rule *rule = RULES; rule < RULES + LENGTH(RULES); rule++) {
        const cubica_field *field = find(fields, count, rule->name);
        if (field) {
            model->fields[model->field_count++] = pack_field(field, rule, place);
            place += packed_size(field);
        }
    }
    return model;
}

static void from_fields(job *job, const cubica_field *fields, int count, cubica_model **model) {
    *model = nullptr;
    *model = cubica_pack_model(job, fields, count);
}

cubica_status cubica_model_from_fields(const cubica_field *fields, int count, cubica_model **model,
                                       cubica_error *error) {
    RETURN_JOB(nullptr, error, from_fields, fields, count, model);
}

void cubica_model_free(cubica_model *model) {
    free(model);
}

const cubica_field *cubica_model_field_at(const cubica_model *model, int index) {
    return index >= 0 && index < model->field_count ? &model->fields[index] : nullptr;
}

const cubica_field *cubica_model_field(const cubica_model *model, const char *name) {
    return find(model->fields, model->field_count, name);
}

const void *cubica_model_values(const cubica_model *model, const char *name) {
    const cubica_field *field = cubica_model_field(model, name);
    return field ? field->values : nullptr;
}

static int integer_of(const cubica_model *model, const char *name) {
    const cubica_field *field = cubica_model_field(model, name);
    return field ? (int)integer_in(field) : 0;
}

int cubica_model_channels(const cubica_model *model) {
    return model->channels;
}

int cubica_model_components(const cubica_model *model) {
    return model->components;
}

const char *cubica_model_method(const cubica_model *model) {
    return text_at(cubica_model_field(model, "method"), 0);
}

int cubica_model_converged(const cubica_model *model) {
    return integer_of(model, "converged") != 0;
}

int cubica_model_iterations(const cubica_model *model) {
    return integer_of(model, "iterations");
}

const double *cubica_model_mean(const cubica_model *model) {
    return cubica_model_values(model, "mean");
}

const double *cubica_model_variance_shares(const cubica_model *model) {
    return cubica_model_values(model, "variance_shares");
}

const double *cubica_model_unmixing(const cubica_model *model) {
    return cubica_model_values(model, "unmixing");
}

const double *cubica_model_mixing(const cubica_model *model) {
    return cubica_model_values(model, "mixing");
}

const char *cubica_model_warning(const cubica_model *model, int index) {
    const cubica_field *warnings = cubica_model_field(model, "warnings");
    return warnings && index >= 0 && index < warnings->shape[0] ? text_at(warnings, index) : nullptr;
}

room_filters cubica_room_filters(const cubica_model *model) {
    return (room_filters){model->channels,
                          model->components,
                          integer_of(model, "frame_length"),
                          integer_of(model, "hop"),
                          cubica_model_mean(model),
                          cubica_model_values(model, "filters"),
                          cubica_model_values(model, "responses")};
}
