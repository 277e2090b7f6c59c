/* A model as one JSON object, with a member for each of its fields. */
#include "writer.h"

#include <jansson.h>

static json_t *nested_values(const cubica_field *field, int depth, int64_t *next) {
    if (depth == field->rank) {
        int64_t at = (*next)++;
        if (field->type == CUBICA_FIELD_TEXT)
            return json_string(((const char *const *)field->values)[at]);
        return field->type == CUBICA_FIELD_INT ? json_integer(((const int64_t *)field->values)[at])
                                               : json_real(((const double *)field->values)[at]);
    }
    json_t *array = json_array();
    for (int64_t i = 0; array && i < field->shape[depth]; i++)
        if (json_array_append_new(array, nested_values(field, depth + 1, next)) != 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

/* One field a line, so that the file can be read and compared. */
cubica_status cubica_model_save(cubica_outputs *outputs, const char *path, const cubica_model *model,
                                cubica_error *error) {
    FILE *stream;
    TRY(cubica_outputs_open(outputs, path, &stream, error));
    const cubica_field *field;
    for (int i = 0; (field = cubica_model_field_at(model, i)); i++) {
        json_t *values = nested_values(field, 0, &(int64_t){0});
        fprintf(stream, "%s\n  \"%s\": ", i ? "," : "{", field->name);
        int failed = !values || json_dumpf(values, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(17));
        json_decref(values);
        TRY(check_stream(stream, path, error));
        if (failed)
            return cubica_set_error(error, CUBICA_NO_MEMORY,
                                    "%s: field \"%s\" is not UTF-8, or there is not enough memory", path,
                                    field->name);
    }
    fputs("\n}\n", stream);
    return check_stream(stream, path, error);
}

/* Counts the values, and widens the field's type to real if one is. False unless the array is rectangular
 * and all numbers or all text. */
static bool survey(const json_t *value, int depth, cubica_field *field, int64_t *count) {
    if (depth == field->rank || depth == CUBICA_FIELD_MAX_RANK) {
        ++*count;
        if (json_is_real(value) && field->type == CUBICA_FIELD_INT)
            field->type = CUBICA_FIELD_REAL;
        return field->type == CUBICA_FIELD_TEXT ? json_is_string(value) : json_is_number(value);
    }
    bool sound = (int64_t)json_array_size(value) == field->shape[depth];
    for (int64_t i = 0; sound && i < field->shape[depth]; i++)
        sound = survey(json_array_get(value, i), depth + 1, field, count);
    return sound;
}

static void flatten(const json_t *value, cubica_field_type type, void *values, int64_t *next) {
    for (size_t i = 0; i < json_array_size(value); i++)
        flatten(json_array_get(value, i), type, values, next);
    if (json_is_string(value))
        ((const char **)values)[(*next)++] = json_string_value(value);
    else if (json_is_number(value) && type == CUBICA_FIELD_REAL)
        ((double *)values)[(*next)++] = json_number_value(value);
    else if (json_is_number(value))
        ((int64_t *)values)[(*next)++] = json_integer_value(value);
}

static cubica_status parse_field(cubica_pool *pool, const json_t *value, cubica_field *field,
                                 cubica_error *error) {
    const json_t *first = value;
    for (; json_array_size(first) > 0 && field->rank < CUBICA_FIELD_MAX_RANK;
         first = json_array_get(first, 0))
        field->shape[field->rank++] = (int64_t)json_array_size(first);
    field->type = json_is_string(first) ? CUBICA_FIELD_TEXT : CUBICA_FIELD_INT;
    int64_t count = 0;
    if (!survey(value, 0, field, &count))
        return cubica_set_error(error, CUBICA_BAD_INPUT,
                                "field \"%s\" is not a number, a text or a rectangular array of either",
                                field->name);
    void *values = cubica_pool_take(pool, count, sizeof(double));
    if (!values)
        return out_of_memory(error);
    flatten(value, field->type, values, &(int64_t){0});
    field->values = values;
    return CUBICA_OK;
}

static cubica_status parse_model(cubica_pool *pool, json_t *root, cubica_model **model, cubica_error *error) {
    if (!json_object_get(root, "format"))
        return cubica_set_error(error, CUBICA_BAD_INPUT, "this is not a model: it has no field \"format\"");
    cubica_field *fields = cubica_pool_take(pool, json_object_size(root), sizeof *fields);
    if (!fields)
        return out_of_memory(error);
    int count = 0;
    const char *name;
    json_t *value;
    json_object_foreach(root, name, value) {
        if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
            continue; /* as good as absent */
        fields[count].name = name;
        TRY(parse_field(pool, value, &fields[count++], error));
    }
    return cubica_model_from_fields(fields, count, model, error);
}

static cubica_status load_model(cubica_pool *pool, const char *path, cubica_model **model,
                                cubica_error *error) {
    cubica_text text;
    TRY(cubica_read_text(pool, path, INT32_MAX, &text, error));
    json_error_t syntax;
    json_t *root = json_loadb(text.start, text_length(text), JSON_REJECT_DUPLICATES, &syntax);
    if (!root)
        return cubica_set_error(error, CUBICA_BAD_INPUT,
                                "%s: this is not a model in JSON: line %d, column %d: %s", path, syntax.line,
                                syntax.column, syntax.text);
    cubica_error cause;
    cubica_status status = parse_model(pool, root, model, &cause);
    json_decref(root);
    return status == CUBICA_OK ? status : cubica_set_error(error, status, "%s: %s", path, cause.message);
}

cubica_status cubica_model_load(const char *path, cubica_model **model, cubica_error *error) {
    *model = NULL;
    cubica_pool pool = {0};
    cubica_status status = load_model(&pool, path, model, error);
    cubica_pool_free(&pool);
    return status;
}
