/* Datasets and passes as bytes. One function lists the parts of each, and serves to size, write and read. */
#include "engine/cluster.h"

#include <string.h>

typedef struct {
    job *job;
    enum { SIZING, WRITING, READING } mode;
    char *bytes;
    size_t size, used;
} courier;

/* Where the next `size` bytes of the message are. */
static void *advance(courier *courier, size_t size) {
    if (courier->mode == READING && size > courier->size - courier->used)
        cubica_fail(courier->job, CUBICA_BAD_INPUT, "the message from the process that fits is cut short");
    courier->used += size;
    return courier->mode == SIZING ? nullptr : courier->bytes + courier->used - size;
}

#define CARRY(courier, variable) carry(courier, &(variable), sizeof(variable))

static void carry(courier *courier, void *variable, size_t size) {
    void *place = advance(courier, size);
    if (courier->mode == WRITING)
        memcpy(place, variable, size);
    else if (courier->mode == READING)
        memcpy(variable, place, size);
}

/* Returns the array, which may be null; when reading, a copy that belongs to the job. */
static void *carry_array(courier *courier, const void *values, size_t count, size_t size) {
    int present = values != nullptr;
    CARRY(courier, present);
    if (present && courier->mode == READING)
        return cubica_duplicate(courier->job, advance(courier, count * size), count, size);
    if (present && values)
        carry(courier, (void *)values, count * size);
    return present ? (void *)values : nullptr;
}

static void carry_matrix(courier *courier, matrix *m) {
    CARRY(courier, m->rows);
    CARRY(courier, m->columns);
    m->values = carry_array(courier, m->values, entries(*m), sizeof(double));
}

static void carry_signature(courier *courier, const char *kind) {
    enum { LONGEST = 64 };
    char ours[LONGEST] = {}, theirs[LONGEST];
    const char *text = cubica_print(courier->job, "%s of cubica %s, %d-bit, byte order %d", kind,
                                    cubica_version(), 8 * (int)sizeof(void *), __BYTE_ORDER__);
    memcpy(ours, text, MIN(strlen(text), LONGEST - 1));
    memcpy(theirs, ours, LONGEST);
    CARRY(courier, theirs);
    if (memcmp(ours, theirs, LONGEST) != 0)
        cubica_fail(courier->job, CUBICA_BAD_INPUT,
                    "the message is not a %s; install the same version on every worker", ours);
}

static void carry_dataset(courier *courier, void *subject) {
    dataset *data = subject;
    cubica_signals *x = cubica_duplicate(courier->job, data->x, 1, sizeof *x);
    cubica_cluster *cluster = cubica_duplicate(courier->job, x->cluster, 1, sizeof *cluster);
    selection *selected = &data->selected;
    data->x = x;
    x->cluster = cluster;
    carry_signature(courier, "dataset");
    CARRY(courier, x->type);
    CARRY(courier, x->channels);
    CARRY(courier, x->origin);
    CARRY(courier, cluster->blocks);
    cluster->edges = carry_array(courier, cluster->edges, (size_t)cluster->blocks + 1, sizeof(int64_t));
    CARRY(courier, selected->piece_count);
    CARRY(courier, selected->step);
    CARRY(courier, selected->samples);
    selected->pieces = carry_array(courier, selected->pieces, selected->piece_count, sizeof(piece));
    data->scale = carry_array(courier, data->scale, x->channels, sizeof(double));
    data->shift = carry_array(courier, data->shift, x->channels, sizeof(double));
    carry_matrix(courier, &data->whitening);
    CARRY(courier, data->precision);
}

static void carry_pass(courier *courier, void *subject) {
    pass *pass = subject;
    carry_signature(courier, "pass");
    CARRY(courier, pass->kind);
    CARRY(courier, pass->flags);
    CARRY(courier, pass->domain);
    carry_matrix(courier, &pass->unmixing);
    carry_matrix(courier, &pass->parameters);
    CARRY(courier, pass->group_count);
    pass->groups = carry_array(courier, pass->groups, pass->group_count, sizeof(cubica_span));
}

static cubica_message write_message(job *job, void (*carry_subject)(courier *, void *), void *subject) {
    courier sizing = {job, SIZING};
    carry_subject(&sizing, subject);
    courier writing = {job, WRITING, cubica_allocate(job, sizing.used, 1)};
    carry_subject(&writing, subject);
    return (cubica_message){writing.bytes, writing.used};
}

cubica_message cubica_write_dataset(job *job, const dataset *data) {
    dataset copy = *data;
    return write_message(job, carry_dataset, &copy);
}

cubica_message cubica_write_pass(job *job, const pass *request) {
    pass copy = *request;
    return write_message(job, carry_pass, &copy);
}

dataset cubica_read_dataset(job *job, cubica_message message) {
    static const cubica_cluster no_cluster;
    static const cubica_signals no_samples = {.cluster = &no_cluster};
    dataset data = {&no_samples};
    carry_dataset(&(courier){job, READING, (char *)message.data, message.size}, &data);
    return data;
}

pass cubica_read_pass(job *job, cubica_message message) {
    pass request = {};
    carry_pass(&(courier){job, READING, (char *)message.data, message.size}, &request);
    return request;
}
