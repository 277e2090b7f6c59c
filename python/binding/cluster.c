/* Both ends of a fit on a cluster: the callbacks of the process that fits, and a worker's calls. */
#include "binding.h"

typedef struct {
    cubica_cluster cluster;
    call *call;
    PyObject *blocks;
    size_t sample_size; /* bytes in one sample of all channels */
} link_to_python;

static cubica_status end_callback(const link_to_python *link, PyGILState_STATE state, cubica_error *error) {
    return cubica_py_end_callback(link->call, state)
               ? cubica_set_error(error, CUBICA_IO_FAILED, "the cluster failed")
               : CUBICA_OK;
}

/* A new list of (block, tile_bytes, sum_count). */
static PyObject *list_shares(const cubica_pass_request *request) {
    PyObject *list = PyList_New(request->share_count);
    for (int i = 0; list && i < request->share_count; i++) {
        const cubica_share *share = &request->shares[i];
        PyObject *item =
            Py_BuildValue("iLL", share->block, (long long)share->tile_bytes, (long long)share->sum_count);
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static cubica_status run_pass(void *context, const cubica_pass_request *request, cubica_error *error) {
    const link_to_python *link = context;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *replies = PyObject_CallMethod(link->blocks, "run", "y#y#N", request->dataset.data,
                                            (Py_ssize_t)request->dataset.size, request->pass.data,
                                            (Py_ssize_t)request->pass.size, list_shares(request));
    for (int i = 0; replies && i < request->share_count; i++) {
        const cubica_share *share = &request->shares[i];
        PyObject *sums = PyList_GetItem(replies, i);
        if (!sums || !cubica_py_copy_out(sums, share->sums, (size_t)share->sum_count * sizeof(double)))
            break;
    }
    Py_XDECREF(replies);
    return end_callback(link, state, error);
}

static cubica_status gather(void *context, const int64_t *samples, int64_t count, void *out,
                            cubica_error *error) {
    const link_to_python *link = context;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *values =
        PyObject_CallMethod(link->blocks, "gather", "y#", samples, (Py_ssize_t)(count * sizeof *samples));
    if (values)
        cubica_py_copy_out(values, out, (size_t)count * link->sample_size);
    Py_XDECREF(values);
    return end_callback(link, state, error);
}

bool cubica_py_attach_cluster(call *call, PyObject *blocks, cubica_signals *x) {
    PyObject *listed = cubica_py_own(call, PyObject_GetAttrString(blocks, "edges"));
    const Py_buffer *edges = listed ? cubica_py_numbers(call, listed, "int64") : nullptr;
    link_to_python *link = edges ? cubica_py_allocate(call, 1, sizeof *link) : nullptr;
    if (!link)
        return false;
    *link = (link_to_python){{edges->buf, (int)(edges->len / edges->itemsize) - 1, run_pass, gather, link},
                             call,
                             blocks,
                             cubica_type_size(x->type) * (size_t)x->channels};
    x->cluster = &link->cluster;
    return true;
}

/* The arguments (index, samples, tiles, dataset, options, [pass, sum_count]) of a worker's calls. */
typedef struct {
    cubica_block block;
    cubica_signals x;
    cubica_message dataset, pass;
    long long sum_count;
} task;

static bool parse_task(call *call, PyObject *arguments, task *task) {
    PyObject *samples, *tiles, *options;
    Py_ssize_t dataset_size = 0, pass_size = 0;
    if (!PyArg_ParseTuple(arguments, "iOOy#O!|y#L", &task->block.index, &samples, &tiles, &task->dataset.data,
                          &dataset_size, &PyDict_Type, &options, &task->pass.data, &pass_size,
                          &task->sum_count) ||
        !cubica_py_options(call, options) ||
        (samples != Py_None && !cubica_py_signals(call, samples, &task->x)))
        return false;
    task->dataset.size = (size_t)dataset_size;
    task->pass.size = (size_t)pass_size;
    task->block.samples = samples == Py_None ? nullptr : &task->x;
    if (tiles == Py_None)
        return true;
    const Py_buffer *view = cubica_py_numbers(call, tiles, "uint8");
    if (!view)
        return false;
    task->block.tiles = view->buf;
    task->block.tile_bytes = view->len;
    return true;
}

static PyObject *pack_block(call *call, PyObject *arguments) {
    task task = {};
    if (!parse_task(call, arguments, &task) ||
        !RUN(call, cubica_pack_block(&task.block, task.dataset, &call->options, &call->error)))
        return nullptr;
    return Py_NewRef(Py_None);
}

static PyObject *run_block(call *call, PyObject *arguments) {
    task task = {};
    double *sums = nullptr;
    PyObject *array =
        parse_task(call, arguments, &task) ? cubica_py_new_reals(call, task.sum_count, 0, &sums) : nullptr;
    if (!array || !RUN(call, cubica_run_block(&task.block, task.dataset, task.pass, sums, task.sum_count,
                                              &call->options, &call->error)))
        return nullptr;
    return Py_NewRef(array);
}

static PyObject *available_memory(call *Py_UNUSED(call), PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromLongLong(cubica_available_memory());
}

const binding cubica_py_cluster_bindings[] = {{"pack_block", pack_block},
                                              {"run_block", run_block},
                                              {"available_memory", available_memory},
                                              {nullptr, nullptr}};
