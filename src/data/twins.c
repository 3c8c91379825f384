#include "data/twins.h"

#include <stdlib.h>

typedef struct {
    const int32_t *codes;
    size_t length;
    uint32_t index;
    bool letters;
} entry;

static int32_t code_at(const entry *text, size_t step) {
    int32_t code = text->codes[step];
    return text->letters && code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
}

static int compare_symbols(const entry *a, const entry *b) {
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    for (size_t step = 0; step < a->length; step++)
        if (code_at(a, step) != code_at(b, step))
            return code_at(a, step) < code_at(b, step) ? -1 : 1;
    return 0;
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    int order = compare_symbols(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

uint32_t *pla_find_twins(const pla_data *data, const int32_t *strata, pla_arena *scratch) {
    uint32_t *firsts = pla_arena_array(scratch, data->count, sizeof *firsts);
    entry *sorted = pla_arena_array(scratch, data->codes ? data->count : 0, sizeof *sorted);
    if (!firsts || !sorted)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++) {
        size_t row = data->rows[i];
        firsts[i] = (uint32_t)i;
        if (data->codes && strata[i] >= 0)
            sorted[count++] = (entry){data->codes + data->starts[row], pla_row_length(data, row),
                                      (uint32_t)i, pla_has_characters(data->form)};
    }
    qsort(sorted, count, sizeof *sorted, compare_entries);
    for (size_t i = 1; i < count; i++)
        if (compare_symbols(&sorted[i - 1], &sorted[i]) == 0)
            firsts[sorted[i].index] = firsts[sorted[i - 1].index];
    return firsts;
}
