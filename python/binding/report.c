/* The HTML report. */
#include "binding.h"

#include "cubica/report.h"

static bool read_removed(call *call, PyObject *removed, cubica_report_options *contents) {
    const Py_buffer *view = cubica_py_numbers(call, removed, "intc");
    if (!view)
        return false;
    contents->removed = view->buf;
    contents->removed_count = (int)(view->len / view->itemsize);
    return true;
}

static bool read_labels(call *call, PyObject *labels, int components, cubica_report_options *contents) {
    if (labels == Py_None)
        return true;
    contents->labels = cubica_py_strings(call, labels, components);
    return contents->labels != nullptr;
}

static PyObject *report(call *call, PyObject *arguments) {
    PyObject *fields, *samples, *options, *sample_rate, *sound, *references_in, *labels, *removed;
    cubica_report_options contents = {};
    cubica_signals x, references;
    if (!PyArg_ParseTuple(arguments, "O!OO!OzOOOO", &PyDict_Type, &fields, &samples, &PyDict_Type, &options,
                          &sample_rate, &contents.title, &sound, &references_in, &labels, &removed) ||
        !cubica_py_options(call, options) || !cubica_py_signals(call, samples, &x) ||
        !cubica_py_describe(call, sample_rate, Py_None, &x) || !read_removed(call, removed, &contents) ||
        (sound != Py_None && !cubica_py_flag("sound", sound, &contents.sound)) ||
        (references_in != Py_None && !cubica_py_signals(call, references_in, &references)))
        return nullptr;
    contents.references = references_in == Py_None ? nullptr : &references;

    const cubica_model *model = cubica_py_model_from_dict(call, fields);
    char *html = nullptr;
    if (!model || !read_labels(call, labels, cubica_model_components(model), &contents) ||
        !RUN(call, cubica_report(model, &x, &contents, &call->options, &html, &call->error)))
        return nullptr;
    PyObject *page = PyUnicode_FromString(html);
    cubica_report_free(html);
    return page;
}

const binding cubica_py_report_bindings[] = {{"report", report}, {nullptr, nullptr}};
