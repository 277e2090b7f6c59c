#include "support.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct cubica_pool_block {
    struct cubica_pool_block *previous;
    max_align_t contents[];
};

/* Faulting in small pages takes a quarter of the time to read a table. */
static void ask_for_huge_pages(char *memory, size_t bytes) {
    const size_t huge_page = 1 << 21, skipped = -(uintptr_t)memory % huge_page;
    if (bytes >= skipped + huge_page)
        madvise(memory + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

void *cubica_pool_take(cubica_pool *pool, size_t count, size_t size) {
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX / 2)
        return nullptr;
    struct cubica_pool_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        return nullptr;
    ask_for_huge_pages((char *)block->contents, bytes);
    block->previous = pool->last;
    pool->last = block;
    return block->contents;
}

void *cubica_pool_extend(cubica_pool *pool, void *array, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0; /* capacities are powers of two */
    if (!full)
        return array;
    void *grown = cubica_pool_take(pool, count ? 2 * count : 1, size);
    if (grown && count)
        memcpy(grown, array, count * size);
    return grown;
}

char *cubica_pool_vprint(cubica_pool *pool, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(nullptr, 0, format, again);
    va_end(again);
    char *text = length < 0 ? nullptr : cubica_pool_take(pool, (size_t)length + 1, 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *cubica_pool_print(cubica_pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = cubica_pool_vprint(pool, format, arguments);
    va_end(arguments);
    return text;
}

cubica_status cubica_pool_append(cubica_pool *pool, const char ***list, int *count, const char *text,
                                 cubica_error *error) {
    const char **grown = text ? cubica_pool_extend(pool, *list, *count, sizeof *grown) : nullptr;
    if (!grown)
        return out_of_memory(error);
    grown[(*count)++] = text;
    *list = grown;
    return CUBICA_OK;
}

void cubica_pool_free(cubica_pool *pool) {
    while (pool->last) {
        struct cubica_pool_block *block = pool->last;
        pool->last = block->previous;
        free(block);
    }
}
