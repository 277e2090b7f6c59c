/* A dictionary into cubica_options, through the library's table of options. */
#include "binding.h"

#include <math.h>
#include <string.h>

static bool refuse(const char *name, const char *expected, PyObject *value) {
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%s must be %s, not %.200R", name, expected, value);
    return false;
}

/* In C zero means the default. Python has None for that, so a zero would be silently ignored. */
static bool read_count(const char *name, PyObject *value, int64_t largest, int64_t *count) {
    *count = PyBool_Check(value) ? 0 : PyLong_AsLongLong(value);
    return (*count > 0 && *count <= largest) || refuse(name, "a positive integer or None", value);
}

static bool read_int(const char *name, PyObject *value, int *out) {
    int64_t count = 0;
    if (!read_count(name, value, INT_MAX, &count))
        return false;
    *out = (int)count;
    return true;
}

static bool read_real(const char *name, PyObject *value, double *out) {
    *out = PyFloat_AsDouble(value);
    return (*out > 0 && isfinite(*out)) || refuse(name, "a positive number or None", value);
}

bool cubica_py_flag(const char *name, PyObject *value, cubica_flag *out) {
    *out = PyObject_RichCompareBool(value, Py_True, Py_EQ) == 1 ? CUBICA_YES : CUBICA_NO;
    return *out == CUBICA_YES ||
           (!PyErr_Occurred() && PyObject_RichCompareBool(value, Py_False, Py_EQ) == 1) ||
           refuse(name, "True, False or None", value);
}

static bool read_text(const char *name, PyObject *value, const char **out) {
    *out = PyUnicode_AsUTF8AndSize(value, nullptr);
    return *out || refuse(name, "a string", value);
}

static bool read_list(call *call, const char *name, PyObject *value, cubica_list *out) {
    const Py_buffer *view = cubica_py_numbers(call, value, "float64");
    if (!view || view->ndim == 0 || view->len == 0)
        return refuse(name, "a list of numbers", value);
    *out = (cubica_list){view->buf, view->len / view->itemsize};
    return true;
}

/* Spans come as pairs of int64, which Python has checked. */
static bool read_spans(call *call, PyObject *value, const cubica_span **spans, int64_t *count) {
    const Py_buffer *view = cubica_py_numbers(call, value, "int64");
    if (!view)
        return false;
    *spans = view->buf;
    *count = view->len / (Py_ssize_t)sizeof **spans;
    return true;
}

/* Python's score(y, loss_wanted) returns the C callback's three outputs. It gets a copy of y to keep. */
static int run_score(void *context, const double *y, int rows, int count, double *score, double *slope,
                     double *loss) {
    call *call = context;
    const size_t row_sums = (size_t)rows * sizeof(double), all = row_sums * (size_t)count;
    const PyGILState_STATE state = PyGILState_Ensure();
    void *copy = nullptr;
    PyObject *sources = cubica_py_new_array("float64", 2, (int64_t[]){rows, count}, &copy);
    if (sources) {
        memcpy(copy, y, all);
        PyObject *result = PyObject_CallFunction(call->score, "NO", sources, loss ? Py_True : Py_False);
        PyObject *scores = nullptr, *slopes = nullptr, *losses = nullptr;
        if (result && PyArg_ParseTuple(result, "OOO", &scores, &slopes, &losses) &&
            cubica_py_copy_out(scores, score, all) && cubica_py_copy_out(slopes, slope, row_sums) && loss)
            cubica_py_copy_out(losses, loss, row_sums);
        Py_XDECREF(result);
    }
    return cubica_py_end_callback(call, state);
}

static bool set_from_table(call *call, const char *name, PyObject *value) {
    const cubica_option_info *option = nullptr;
    for (int i = 0; (option = cubica_option_at(i)) != nullptr; i++) {
        if (strcmp(option->name, name) != 0)
            continue;
        void *member = (char *)&call->options + option->offset;
        switch (option->type) {
        case CUBICA_OPTION_INT:
            return read_int(name, value, member);
        case CUBICA_OPTION_REAL:
            return read_real(name, value, member);
        case CUBICA_OPTION_FLAG:
            return cubica_py_flag(name, value, member);
        case CUBICA_OPTION_CHOICE:
            return read_text(name, value, member);
        case CUBICA_OPTION_LIST:
            return read_list(call, name, value, member);
        }
    }
    PyErr_Format(PyExc_ValueError, "there is no option '%s'", name);
    return false;
}

static bool set_option(call *call, const char *name, PyObject *value) {
    cubica_options *options = &call->options;
    if (strcmp(name, "method") == 0)
        return read_text(name, value, &options->method);
    if (strcmp(name, "memory") == 0)
        return read_count(name, value, INT64_MAX, &options->memory);
    if (strcmp(name, "segments") == 0)
        return read_spans(call, value, &options->segments, &options->segment_count);
    if (strcmp(name, "exclude") == 0)
        return read_spans(call, value, &options->exclude, &options->exclude_count);
    if (strcmp(name, "progress") == 0) {
        call->on_progress = value;
        return true;
    }
    if (strcmp(name, "score") == 0) {
        call->score = value;
        options->score = run_score;
        options->score_context = call;
        return true;
    }
    return set_from_table(call, name, value);
}

bool cubica_py_options(call *call, PyObject *options) {
    PyObject *key = nullptr, *value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(options, &position, &key, &value);) {
        if (value == Py_None)
            continue;
        const char *name = PyUnicode_AsUTF8AndSize(key, nullptr);
        if (!name || !set_option(call, name, value))
            return false;
    }
    return true;
}

static bool put_flag(PyObject *dictionary, const char *key, int flag) {
    return PyDict_SetItemString(dictionary, key, flag ? Py_True : Py_False) == 0;
}

static PyObject *option_table(call *call, PyObject *Py_UNUSED(arguments)) {
    PyObject *table = cubica_py_own(call, PyDict_New());
    for (int i = 0; table && cubica_option_at(i); i++)
        if (!put_flag(table, cubica_option_at(i)->name, cubica_option_at(i)->for_libraries))
            return nullptr;
    return Py_XNewRef(table);
}

static PyObject *method_table(call *call, PyObject *Py_UNUSED(arguments)) {
    PyObject *table = cubica_py_own(call, PyDict_New());
    for (int i = 0; table && cubica_method_at(i); i++)
        if (!put_flag(table, cubica_method_at(i)->name, cubica_method_at(i)->convolutive))
            return nullptr;
    return Py_XNewRef(table);
}

const binding cubica_py_option_bindings[] = {
    {"option_table", option_table}, {"method_table", method_table}, {nullptr, nullptr}};
