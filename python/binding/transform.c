/* Running samples through a model. */
#include "binding.h"

/* The arguments that these functions share. */
typedef struct {
    PyObject *fields, *samples, *options;
    long long origin; /* where the samples start in their recording, for messages */
    const cubica_model *model;
    cubica_signals in;
} request;

static bool open_request(call *call, request *request) {
    if (!cubica_py_options(call, request->options) ||
        !cubica_py_signals(call, request->samples, &request->in))
        return false;
    if (request->in.data) /* a reader would be asked for samples from there on */
        request->in.origin = request->origin;
    request->model = cubica_py_model_from_dict(call, request->fields);
    return request->model != nullptr;
}

static PyObject *run_model(call *call, PyObject *arguments, int (*width)(const cubica_model *),
                           typeof(cubica_transform) *apply) {
    request request = {};
    if (!PyArg_ParseTuple(arguments, "O!OO!|L", &PyDict_Type, &request.fields, &request.samples, &PyDict_Type,
                          &request.options, &request.origin) ||
        !open_request(call, &request))
        return nullptr;
    cubica_buffer out;
    PyObject *result = cubica_py_new_samples(call, &request.in, width(request.model), &out);
    if (!result || !RUN(call, apply(request.model, &request.in, &out, &call->options, &call->error)))
        return nullptr;
    return Py_NewRef(result);
}

static PyObject *transform(call *call, PyObject *arguments) {
    return run_model(call, arguments, cubica_model_components, cubica_transform);
}

static PyObject *inverse_transform(call *call, PyObject *arguments) {
    return run_model(call, arguments, cubica_model_channels, cubica_inverse_transform);
}

static PyObject *remove_components(call *call, PyObject *arguments) {
    request request = {};
    PyObject *listed;
    if (!PyArg_ParseTuple(arguments, "O!OOO!|L", &PyDict_Type, &request.fields, &listed, &request.samples,
                          &PyDict_Type, &request.options, &request.origin) ||
        !open_request(call, &request))
        return nullptr;
    const Py_buffer *components = cubica_py_numbers(call, listed, "intc");
    cubica_buffer out;
    PyObject *result =
        components ? cubica_py_new_samples(call, &request.in, request.in.channels, &out) : nullptr;
    if (!result)
        return nullptr;
    const int count = (int)(components->len / components->itemsize);
    if (!RUN(call, cubica_remove(request.model, &request.in, components->buf, count, &out, &call->options,
                                 &call->error)))
        return nullptr;
    return Py_NewRef(result);
}

const binding cubica_py_transform_bindings[] = {{"transform", transform},
                                                {"inverse_transform", inverse_transform},
                                                {"remove", remove_components},
                                                {nullptr, nullptr}};
