#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_LINE = 64, WORD = 16, BLOCK_BYTES = 16384 };

struct pla_arena_block {
    struct pla_arena_block *older;
};

static size_t gap(const char *address, size_t alignment) {
    return (0 - (uintptr_t)address) % alignment;
}

void *pla_arena_array(pla_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    size_t alignment = bytes < CACHE_LINE ? WORD : CACHE_LINE;
    if (!arena->next || gap(arena->next, alignment) + bytes > arena->left) {
        size_t room = CACHE_LINE + (bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES);
        struct pla_arena_block *block = calloc(1, sizeof *block + room);
        if (!block)
            return NULL;
        block->older = arena->blocks;
        *arena = (pla_arena){block, (char *)(block + 1), room};
    }
    size_t skipped = gap(arena->next, alignment);
    char *items = arena->next + skipped;
    arena->next = items + bytes;
    arena->left -= skipped + bytes;
    return items;
}

char *pla_arena_print(pla_arena *arena, const char *format, ...) {
    va_list measured, printed;
    va_start(measured, format);
    va_copy(printed, measured);
    int length = vsnprintf(NULL, 0, format, measured);
    char *text = length < 0 ? NULL : pla_arena_array(arena, (size_t)length + 1, 1);
    if (text)
        (void)vsnprintf(text, (size_t)length + 1, format, printed);
    va_end(printed);
    va_end(measured);
    return text;
}

void pla_arena_free(pla_arena *arena) {
    while (arena->blocks) {
        struct pla_arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (pla_arena){0};
}
