/* A model to and from a dictionary of its fields: numbers, strings, lists of strings and arrays. */
#include "binding.h"

#include <string.h>

static PyObject *decode(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *text_to_python(const cubica_field *field) {
    const char *const *texts = field->values;
    if (field->rank == 0)
        return decode(texts[0]);
    PyObject *list = PyList_New(field->shape[0]);
    for (Py_ssize_t i = 0; list && i < field->shape[0]; i++) {
        PyObject *text = decode(texts[i]);
        if (!text || PyList_SetItem(list, i, text) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *field_to_python(const cubica_field *field) {
    if (field->type == CUBICA_FIELD_TEXT)
        return text_to_python(field);
    const bool real = field->type == CUBICA_FIELD_REAL;
    if (field->rank == 0)
        return real ? PyFloat_FromDouble(*(const double *)field->values)
                    : PyLong_FromLongLong(*(const int64_t *)field->values);
    size_t size = real ? sizeof(double) : sizeof(int64_t);
    for (int axis = 0; axis < field->rank; axis++)
        size *= (size_t)field->shape[axis];
    void *values = nullptr;
    PyObject *array = cubica_py_new_array(real ? "float64" : "int64", field->rank, field->shape, &values);
    if (array)
        memcpy(values, field->values, size);
    return array;
}

PyObject *cubica_py_model_to_dict(const cubica_model *model) {
    PyObject *fields = PyDict_New();
    for (int i = 0; fields && cubica_model_field_at(model, i); i++) {
        const cubica_field *field = cubica_model_field_at(model, i);
        PyObject *value = field_to_python(field);
        if (!value || PyDict_SetItemString(fields, field->name, value) < 0)
            Py_CLEAR(fields);
        Py_XDECREF(value);
    }
    return fields;
}

static bool text_from_python(call *call, PyObject *value, cubica_field *field) {
    field->type = CUBICA_FIELD_TEXT;
    field->rank = PyList_Check(value) ? 1 : 0;
    field->shape[0] = field->rank ? PyList_Size(value) : 1;
    PyObject *texts = field->rank ? value : cubica_py_own(call, PyTuple_Pack(1, value));
    field->values = texts ? cubica_py_strings(call, texts, field->shape[0]) : nullptr;
    return field->values != nullptr;
}

static bool numbers_from_python(call *call, PyObject *value, cubica_field *field) {
    const Py_buffer *view = cubica_py_numbers(call, value, nullptr);
    cubica_type type = CUBICA_F64;
    if (!view || !cubica_py_sample_type(view, &type) || view->ndim > CUBICA_FIELD_MAX_RANK || view->len == 0)
        return false;
    const bool real = type == CUBICA_F64 || type == CUBICA_F32;
    view = cubica_py_numbers(call, view->obj, real ? "float64" : "int64");
    if (!view)
        return false;
    field->type = real ? CUBICA_FIELD_REAL : CUBICA_FIELD_INT;
    field->rank = view->ndim;
    for (int axis = 0; axis < view->ndim; axis++)
        field->shape[axis] = view->shape[axis];
    field->values = view->buf;
    return true;
}

static bool field_from_python(call *call, PyObject *name, PyObject *value, cubica_field *field) {
    field->name = PyUnicode_AsUTF8AndSize(name, nullptr);
    if (!field->name)
        return false;
    const bool listed = PyList_Check(value) && PyList_Size(value) > 0;
    const bool text = PyUnicode_Check(listed ? PyList_GetItem(value, 0) : value);
    if (text ? text_from_python(call, value, field) : numbers_from_python(call, value, field))
        return true;
    if (!PyErr_Occurred() || !PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Format(PyExc_ValueError, "the model's field \"%s\" is neither text nor an array of numbers",
                     field->name);
    return false;
}

static void free_model(PyObject *capsule) {
    cubica_model_free(PyCapsule_GetPointer(capsule, nullptr));
}

const cubica_model *cubica_py_model_from_dict(call *call, PyObject *fields) {
    /* A copy keeps the values alive should another thread edit the model. */
    fields = cubica_py_own(call, PyDict_Copy(fields));
    cubica_field *list =
        fields ? cubica_py_allocate(call, (size_t)PyDict_Size(fields), sizeof *list) : nullptr;
    if (!list)
        return nullptr;
    int count = 0;
    PyObject *name = nullptr, *value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(fields, &position, &name, &value);)
        if (!field_from_python(call, name, value, &list[count++]))
            return nullptr;
    cubica_model *model = nullptr;
    if (RUN(call, cubica_model_from_fields(list, count, &model, &call->error)) &&
        cubica_py_defer(call, model, free_model))
        return model;
    cubica_model_free(model);
    return nullptr;
}
