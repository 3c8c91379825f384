#include "data/builder.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "base/spelling.h"
#include "data/levels.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { LONGEST_STYLED_LABEL = 6 };

void pla_trim(const char **text, size_t *size) {
    for (size_t before = SIZE_MAX; *size > 0 && *size != before;) {
        const char *start = *text, *end = start + *size;
        before = *size;
        if ((unsigned char)*start <= ' ')
            start++;
        else if ((unsigned char)end[-1] <= ' ')
            end--;
        else if (*size >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0)
            start += 2;
        else if (*size >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        *text = start;
        *size = (size_t)(end - start);
    }
}

/* ---- Text ---- */

/* Stores a word or, with `number`, that number and its spelling. */
static pla_status store_text(pla_builder *table, const char *text, const double *number,
                             size_t *offset) {
    uint32_t hash = 2166136261U, bits = 0; /* FNV-1a */
    size_t size = 1;
    for (const char *c = text; *c; c++, size++) {
        hash = (hash ^ (unsigned char)*c) * 16777619U;
        bits |= (unsigned char)*c;
    }
    size_t *recent =
        (number ? table->recent_spellings : table->recent_words) + hash % PLA_RECENT_TEXTS;
    if (!*recent || strcmp((const char *)table->words.bytes + *recent - 1, text) != 0) {
        if (bits > 127 && !pla_is_utf8(text))
            return PLA_ERROR_DATA;
        if (number)
            PLA_TRY(pla_buffer_append(&table->words, number, sizeof *number, table->error));
        PLA_TRY(pla_buffer_append(&table->words, text, size, table->error));
        *recent = table->words.size - size + 1;
    }
    *offset = *recent - 1;
    return PLA_OK;
}

/* Whether the number may be a label that its value alone would not give back: a code, or a short
 * one with a style, such as +1 or 2.0. */
static bool needs_spelling(const char *text, double number) {
    if (pla_is_code(text, number))
        return true;
    size_t length = strlen(text);
    return length <= LONGEST_STYLED_LABEL &&
           (*text == '+' || (text[length - 1] == '0' && strchr(text, '.')));
}

static pla_status make_cell(pla_builder *table, const char *text, char mark, double *cell) {
    bool number = pla_parse_number(text, mark, cell);
    if (number && (!needs_spelling(text, *cell) || strchr(text, ',')))
        return PLA_OK;
    if (!number && pla_means_missing(text)) {
        *cell = NAN;
        return PLA_OK;
    }
    size_t offset;
    PLA_TRY(store_text(table, text, number ? cell : NULL, &offset));
    *cell = pla_text_cell(number ? PLA_SPELLING_TAG : PLA_WORD_TAG, offset);
    return PLA_OK;
}

pla_status pla_builder_add_text(pla_builder *table, const char *text, char decimal_mark) {
    double cell;
    PLA_TRY(make_cell(table, text, decimal_mark, &cell));
    return pla_buffer_append(&table->cells, &cell, sizeof cell, table->error);
}

/* ---- Names ---- */

pla_status pla_builder_add_name(pla_builder *table, const char *name) {
    size_t offset;
    PLA_TRY(store_text(table, name, NULL, &offset));
    table->columns++;
    return pla_buffer_append(&table->names, &offset, sizeof offset, table->error);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static pla_status refuse_repeated_name(const pla_builder *table, const char *place) {
    const char **names = calloc(table->columns, sizeof *names), *repeated = NULL;
    if (!names)
        return PLA_OUT_OF_MEMORY(table->error);
    for (size_t c = 0; c < table->columns; c++)
        names[c] = pla_builder_name(table, c);
    qsort(names, table->columns, sizeof *names, compare_names);
    for (size_t c = 1; c < table->columns && !repeated; c++)
        if (strcmp(names[c - 1], names[c]) == 0)
            repeated = names[c];
    free(names);
    if (!repeated)
        return PLA_OK;
    return PLA_FAIL(table->error, PLA_ERROR_DATA, "%s%s names two columns \"%s\"", table->origin,
                    place, repeated);
}

pla_status pla_builder_settle_names(pla_builder *table, bool header, const char *place) {
    for (size_t c = 0; c < table->columns; c++) {
        char name[PLA_NUMBER_BYTES];
        if (header && *pla_builder_name(table, c))
            continue;
        (void)snprintf(name, sizeof name, "column %zu", c + 1);
        PLA_TRY(store_text(table, name, NULL, (size_t *)table->names.bytes + c));
    }
    return header && table->columns > 1 ? refuse_repeated_name(table, place) : PLA_OK;
}

pla_data pla_builder_parts(const pla_builder *table) {
    return (pla_data){.inputs = {table->cells.bytes, PLA_FLOAT64, table->rows, table->columns},
                      .table = {.words = table->words.bytes,
                                .names = table->names.bytes,
                                .lines = table->lines.bytes,
                                .targets = table->targets.bytes,
                                .target_count = table->targets.size / sizeof(size_t),
                                .weight = PLA_NO_COLUMN},
                      .origin = table->origin,
                      .owner = true};
}
