/* Running samples through a model. */
#include "binding.h"

/* The arguments (model, samples, options, [components]) that these functions share. */
typedef struct {
    const cubica_model *model;
    cubica_signals in;
    PyObject *components;
} request;

static bool parse_request(call *call, PyObject *arguments, request *request) {
    PyObject *fields, *samples, *options;
    request->components = Py_None;
    if (!PyArg_ParseTuple(arguments, "O!OO!|O", &PyDict_Type, &fields, &samples, &PyDict_Type, &options,
                          &request->components) ||
        !cubica_py_options(call, options) || !cubica_py_signals(call, samples, &request->in))
        return false;
    request->model = cubica_py_model_from_dict(call, fields);
    return request->model != NULL;
}

static PyObject *run_model(call *call, PyObject *arguments, int (*width)(const cubica_model *),
                           __typeof__(cubica_transform) *apply) {
    request request;
    if (!parse_request(call, arguments, &request))
        return NULL;
    cubica_buffer out;
    PyObject *result = cubica_py_new_samples(call, &request.in, width(request.model), &out);
    if (!result || !RUN(call, apply(request.model, &request.in, &out, &call->options, &call->error)))
        return NULL;
    return Py_NewRef(result);
}

static PyObject *transform(call *call, PyObject *arguments) {
    return run_model(call, arguments, cubica_model_components, cubica_transform);
}

static PyObject *inverse_transform(call *call, PyObject *arguments) {
    return run_model(call, arguments, cubica_model_channels, cubica_inverse_transform);
}

static PyObject *remove_components(call *call, PyObject *arguments) {
    request request;
    if (!parse_request(call, arguments, &request))
        return NULL;
    const Py_buffer *components = cubica_py_numbers(call, request.components, "intc");
    cubica_buffer out;
    PyObject *result =
        components ? cubica_py_new_samples(call, &request.in, request.in.channels, &out) : NULL;
    if (!result)
        return NULL;
    const int count = (int)(components->len / components->itemsize);
    if (!RUN(call, cubica_remove(request.model, &request.in, components->buf, count, &out, &call->options,
                                 &call->error)))
        return NULL;
    return Py_NewRef(result);
}

const binding cubica_py_transform_bindings[] = {{"transform", transform},
                                                {"inverse_transform", inverse_transform},
                                                {"remove", remove_components},
                                                {NULL, NULL}};
