/* The measures of cubica/quality.h. Several results for each source come back as the rows of one array. */
#include "binding.h"

#include "cubica/quality.h"

static PyObject *new_ints(call *call, int64_t count, int **values) {
    void *memory = nullptr;
    PyObject *array = cubica_py_new_array("intc", 1, &count, &memory);
    *values = memory;
    return cubica_py_own(call, array);
}

/* A matrix of doubles with this many columns; 0 accepts any number. */
static const Py_buffer *matrix(call *call, PyObject *value, const char *name, Py_ssize_t columns) {
    const Py_buffer *view = cubica_py_numbers(call, value, "float64");
    if (!view)
        return nullptr;
    if (view->ndim != 2 || view->shape[0] > INT_MAX || view->shape[1] > INT_MAX)
        PyErr_Format(PyExc_ValueError, "%s must be a matrix", name);
    else if (columns && view->shape[1] != columns)
        PyErr_Format(PyExc_ValueError, "%s has %zd columns for %zd channels; it is components x channels",
                     name, view->shape[1], columns);
    return PyErr_Occurred() ? nullptr : view;
}

static PyObject *score_gain(call *call, PyObject *arguments) {
    PyObject *unmixing_in, *mixing_in, *deviations_in;
    if (!PyArg_ParseTuple(arguments, "OOO", &unmixing_in, &mixing_in, &deviations_in))
        return nullptr;
    const Py_buffer *mixing = matrix(call, mixing_in, "mixing", 0);
    const Py_buffer *unmixing = mixing ? matrix(call, unmixing_in, "unmixing", mixing->shape[0]) : nullptr;
    const Py_buffer *deviations = unmixing ? cubica_py_numbers(call, deviations_in, "float64") : nullptr;
    if (!deviations)
        return nullptr;
    const int channels = (int)mixing->shape[0], sources = (int)mixing->shape[1];
    if (unmixing->shape[0] != sources)
        return PyErr_Format(PyExc_ValueError, "unmixing has %zd components for %d sources",
                            unmixing->shape[0], sources);
    if (deviations_in != Py_None && (deviations->ndim != 1 || deviations->shape[0] != sources))
        return PyErr_Format(PyExc_ValueError, "deviations must hold a number for each of %d sources",
                            sources);

    double unmixing_error = 0, amari = 0, *sir = nullptr;
    int *permutation = nullptr;
    PyObject *sirs = cubica_py_new_reals(call, sources, 0, &sir);
    PyObject *order = sirs ? new_ints(call, sources, &permutation) : nullptr;
    if (!order || !RUN(call, cubica_score_gain(unmixing->buf, mixing->buf, sources, channels,
                                               deviations_in == Py_None ? nullptr : deviations->buf,
                                               &unmixing_error, &amari, sir, permutation, &call->error)))
        return nullptr;
    return Py_BuildValue("ddOO", unmixing_error, amari, sirs, order);
}

/* cubica_match and cubica_bss_eval each fill three measures and a permutation. The caller may do without the
 * second measure. */
static PyObject *compare(call *call, PyObject *arguments, typeof(cubica_match) *measure) {
    PyObject *references_in, *estimates_in;
    int wants_second = 1;
    cubica_signals references, estimates;
    if (!PyArg_ParseTuple(arguments, "OO|p", &references_in, &estimates_in, &wants_second) ||
        !cubica_py_signals(call, references_in, &references) ||
        !cubica_py_signals(call, estimates_in, &estimates))
        return nullptr;
    const int64_t count = references.channels;
    double *rows = nullptr;
    int *permutation = nullptr;
    PyObject *measures = cubica_py_new_reals(call, 3, count, &rows);
    PyObject *order = measures ? new_ints(call, count, &permutation) : nullptr;
    if (!order || !RUN(call, measure(&references, &estimates, &call->options, rows,
                                     wants_second ? rows + count : nullptr, rows + 2 * count, permutation,
                                     &call->error)))
        return nullptr;
    return PyTuple_Pack(2, measures, order);
}

static PyObject *match(call *call, PyObject *arguments) {
    return compare(call, arguments, cubica_match);
}

static PyObject *bss_eval(call *call, PyObject *arguments) {
    return compare(call, arguments, cubica_bss_eval);
}

static PyObject *describe(call *call, PyObject *arguments) {
    PyObject *samples;
    cubica_signals x;
    if (!PyArg_ParseTuple(arguments, "O", &samples) || !cubica_py_signals(call, samples, &x))
        return nullptr;
    cubica_statistics *all = cubica_py_allocate(call, (size_t)x.channels, sizeof *all);
    if (!all || !RUN(call, cubica_describe(&x, &call->options, all, &call->error)))
        return nullptr;
    PyObject *rows = PyList_New(x.channels);
    for (int i = 0; rows && i < x.channels; i++) {
        const cubica_statistics *s = &all[i];
        PyObject *row = Py_BuildValue("ddddddddds", s->mean, s->least, s->greatest, s->deviation, s->skewness,
                                      s->skewness_error, s->kurtosis, s->kurtosis_error, s->kurtosis_z,
                                      cubica_class_name(s->kind));
        if (!row || PyList_SetItem(rows, i, row) < 0)
            Py_CLEAR(rows);
    }
    return rows;
}

static PyObject *density(call *call, PyObject *arguments) {
    PyObject *samples;
    int bins = 0;
    double reach = 0, *values = nullptr;
    cubica_signals x;
    if (!PyArg_ParseTuple(arguments, "Oid", &samples, &bins, &reach) || !cubica_py_signals(call, samples, &x))
        return nullptr;
    if (bins < 1)
        return PyErr_Format(PyExc_ValueError, "bins must be positive, not %d", bins);
    PyObject *result = cubica_py_new_reals(call, x.channels, bins, &values);
    if (!result || !RUN(call, cubica_density(&x, bins, reach, &call->options, values, &call->error)))
        return nullptr;
    return Py_NewRef(result);
}

static PyObject *dependence(call *call, PyObject *arguments) {
    PyObject *samples;
    cubica_signals x;
    double *bits = nullptr;
    if (!PyArg_ParseTuple(arguments, "O", &samples) || !cubica_py_signals(call, samples, &x))
        return nullptr;
    PyObject *result = cubica_py_new_reals(call, x.channels, x.channels, &bits);
    if (!result || !RUN(call, cubica_dependence(&x, &call->options, bits, &call->error)))
        return nullptr;
    return Py_NewRef(result);
}

static PyObject *information_reduction(call *call, PyObject *arguments) {
    PyObject *samples, *unmixing_in;
    cubica_signals x;
    if (!PyArg_ParseTuple(arguments, "OO", &samples, &unmixing_in) || !cubica_py_signals(call, samples, &x))
        return nullptr;
    const Py_buffer *unmixing = matrix(call, unmixing_in, "unmixing", x.channels);
    double bits = 0;
    if (!unmixing || !RUN(call, cubica_information_reduction(&x, unmixing->buf, (int)unmixing->shape[0],
                                                             &call->options, &bits, &call->error)))
        return nullptr;
    return PyFloat_FromDouble(bits);
}

const binding cubica_py_metric_bindings[] = {{"score_gain", score_gain},
                                             {"match", match},
                                             {"bss_eval", bss_eval},
                                             {"describe", describe},
                                             {"density", density},
                                             {"dependence", dependence},
                                             {"information_reduction", information_reduction},
                                             {nullptr, nullptr}};
