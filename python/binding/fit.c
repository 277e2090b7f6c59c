/* Fitting, and the analyses that come before it. */
#include "binding.h"

static PyObject *fit(call *call, PyObject *arguments) {
    PyObject *samples, *options, *sample_rate = Py_None, *names = Py_None;
    cubica_signals x;
    cubica_model *model = nullptr;
    if (!PyArg_ParseTuple(arguments, "OO!|OO", &samples, &PyDict_Type, &options, &sample_rate, &names) ||
        !cubica_py_options(call, options) || !cubica_py_signals(call, samples, &x) ||
        !cubica_py_describe(call, sample_rate, names, &x) ||
        !RUN(call, cubica_fit(&x, &call->options, &model, &call->error)))
        return nullptr;
    PyObject *fields = cubica_py_model_to_dict(model);
    cubica_model_free(model);
    return fields;
}

static bool parse_samples(call *call, PyObject *arguments, cubica_signals *x) {
    PyObject *samples, *options;
    return PyArg_ParseTuple(arguments, "OO!", &samples, &PyDict_Type, &options) &&
           cubica_py_options(call, options) && cubica_py_signals(call, samples, x);
}

static PyObject *rank(call *call, PyObject *arguments) {
    cubica_signals x;
    int dimensions = 0;
    if (!parse_samples(call, arguments, &x) ||
        !RUN(call, cubica_rank(&x, &call->options, &dimensions, &call->error)))
        return nullptr;
    return PyLong_FromLong(dimensions);
}

static PyObject *principal_axes(call *call, PyObject *arguments) {
    cubica_signals x;
    if (!parse_samples(call, arguments, &x))
        return nullptr;
    double *mean, *axes, *deviations;
    PyObject *mean_array = cubica_py_new_reals(call, x.channels, 0, &mean);
    PyObject *axis_array = mean_array ? cubica_py_new_reals(call, x.channels, x.channels, &axes) : nullptr;
    PyObject *deviation_array = axis_array ? cubica_py_new_reals(call, x.channels, 0, &deviations) : nullptr;
    if (!deviation_array ||
        !RUN(call, cubica_principal_axes(&x, &call->options, mean, axes, deviations, &call->error)))
        return nullptr;
    return PyTuple_Pack(3, mean_array, axis_array, deviation_array);
}

static PyObject *check_model(call *call, PyObject *arguments) {
    PyObject *fields;
    if (!PyArg_ParseTuple(arguments, "O!", &PyDict_Type, &fields))
        return nullptr;
    const cubica_model *model = cubica_py_model_from_dict(call, fields);
    return model ? cubica_py_model_to_dict(model) : nullptr;
}

const binding cubica_py_fit_bindings[] = {{"fit", fit},
                                          {"rank", rank},
                                          {"principal_axes", principal_axes},
                                          {"check_model", check_model},
                                          {nullptr, nullptr}};
