/* Makes tiles of y = unmixing z, from packed tiles or from the caller's samples. Private to the engine. */
#ifndef CUBICA_ENGINE_TILES_H
#define CUBICA_ENGINE_TILES_H

#include "engine/dataset.h"

#include <pthread.h>

/* What all threads of a pass share. */
typedef struct {
    const dataset *data;
    const kernels *kernels, *wide;
    domain domain;
    int rows;
    const void *packed; /* or null */
    bool transforms;    /* the source is in time, and cosines are wanted */
    const void *matrix; /* of reals for packed tiles, of doubles for the caller's samples; or null */
    fourier_tables tables;
    int64_t read_ahead; /* samples */
    pthread_mutex_t reading;
    cubica_error failure;
} tile_source;

/* What one thread needs of its own. */
typedef struct {
    tile loaded, wide_product, unpacked;
    void *fourier_scratch;
    void *read_buffer;
    cubica_span buffered; /* samples */
    int64_t horizon;      /* the position up to which reading ahead is of use */
} tile_workspace;

/* Hands out aligned parts of a region. With no region it only counts, so one function can size and lay out.
 */
typedef struct {
    char *region;
    size_t used;
} carving;

void *cubica_carve(carving *carving, size_t bytes);
tile cubica_carve_tile(carving *carving, const kernels *kernels, int64_t rows, int64_t count);

void cubica_open_tiles(job *job, tile_source *source, const dataset *data, domain domain, matrix unmixing);
tile_workspace cubica_carve_workspace(const tile_source *source, carving *carving);
/* Multiply-adds a sample. */
double cubica_tile_work(const tile_source *source);

/* Writes `count` <= TILE samples from `position` on, and zeros in the padding; in the cosine domain, a whole
 * tile. A failure to read is left in the source, for cubica_check_tiles to raise on the calling thread. */
void cubica_make_tile(tile_source *source, tile_workspace *workspace, int64_t position, int count, tile out);
void cubica_check_tiles(job *job, const tile_source *source);

/* A packed tile is cut into strips of this many samples of every row, so that a product reads it in order. */
static inline int strip_length(int rows) {
    return rows <= 12 ? TILE : 64;
}

static inline tile packed_strip(const kernels *kernels, const void *packed, int rows, int64_t position) {
    int strip = strip_length(rows);
    int64_t offset = position % strip;
    return (tile){(char *)packed + ((position - offset) * rows + offset) * (int64_t)kernels->size,
                  strip * (ptrdiff_t)kernels->size};
}

/* Copies `count` reals of each row and fills up to `length` with zeros. */
void cubica_copy_rows(const kernels *kernels, tile from, tile to, int rows, int count, int length);

#endif
