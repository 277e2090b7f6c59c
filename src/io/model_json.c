/* A model as one JSON object, with a member for each of its fields. */
#include "writer.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

/* Jansson would build an object for each number, and a room's filters can hold a million. */
static void put_real(double value, FILE *stream) {
    char number[CUBICA_NUMBER_ROOM];
    cubica_format_real(value, CUBICA_F64, number);
    fputs(number, stream);
    if (!strpbrk(number, ".e")) /* as an integer, -0 would lose its sign */
        fputs(".0", stream);
}

static bool put_value(const cubica_field *field, int64_t at, FILE *stream) {
    if (field->type == CUBICA_FIELD_REAL) {
        put_real(((const double *)field->values)[at], stream);
        return true;
    }
    json_t *value = field->type == CUBICA_FIELD_TEXT ? json_string(((const char *const *)field->values)[at])
                                                     : json_integer(((const int64_t *)field->values)[at]);
    bool put = value && json_dumpf(value, stream, JSON_ENCODE_ANY) == 0;
    json_decref(value);
    return put;
}

static bool put_nested(const cubica_field *field, int depth, int64_t *next, FILE *stream) {
    if (depth == field->rank || depth == CUBICA_FIELD_MAX_RANK)
        return put_value(field, (*next)++, stream);
    bool put = true;
    for (int64_t i = 0; put && i < field->shape[depth]; i++) {
        fputs(i ? ", " : "[", stream);
        put = put_nested(field, depth + 1, next, stream);
    }
    fputc(']', stream);
    return put;
}

/* One field a line, so that the file can be read and compared. */
cubica_status cubica_model_save(cubica_outputs *outputs, const char *path, const cubica_model *model,
                                cubica_error *error) {
    FILE *stream;
    TRY(cubica_outputs_open(outputs, path, &stream, error));
    const cubica_field *field;
    for (int i = 0; (field = cubica_model_field_at(model, i)); i++) {
        fprintf(stream, "%s\n  \"%s\": ", i ? "," : "{", field->name);
        bool put = put_nested(field, 0, &(int64_t){}, stream);
        TRY(check_stream(stream, path, error));
        if (!put)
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
    flatten(value, field->type, values, &(int64_t){});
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
    errno = 0;
    json_t *root = json_loadb(text.start, text_length(text), JSON_REJECT_DUPLICATES, &syntax);
    if (!root && errno == ENOMEM) /* which Jansson reports as bad syntax */
        return out_of_memory(error);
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
    *model = nullptr;
    cubica_pool pool = {};
    cubica_status status = load_model(&pool, path, model, error);
    cubica_pool_free(&pool);
    return status;
}
