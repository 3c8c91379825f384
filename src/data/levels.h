/* The distinct values of a column: its categories, or its classes. Numbers come first, by value,
 * so that 1 and 1.0 are one level and 2 is before 10. Words follow, alphabetically. */
#ifndef PLA_DATA_LEVELS_H
#define PLA_DATA_LEVELS_H

#include "base/arena.h"
#include "data/column.h"

enum { PLA_MOST_CATEGORIES = 500, PLA_MOST_CLASSES = 30000 };

typedef struct {
    double number;    /* NaN for a word */
    const char *text; /* a number has none until pla_levels_keep */
    int64_t lead;     /* of this spelling over the others, while levels are collected */
} pla_level;

typedef struct {
    pla_level *items;
    size_t count;
} pla_levels;

pla_level pla_text_level(const char *text);

/* False if the cell is missing. */
bool pla_cell_level(pla_column column, size_t row, pla_level *level);

int pla_level_compare(pla_level a, pla_level b);

/* The level's index, or -1. */
int32_t pla_levels_find(const pla_levels *levels, pla_level level);

/* `levels` has room for `most` + 1, and stops growing there: the last only shows the excess. */
void pla_levels_add(pla_levels *levels, pla_level level, size_t most);

/* The levels in the data set's own rows, up to `most` + 1 of them, and the number of cells that
 * they fill. The words still lie in the data set. */
pla_status pla_levels_collect(pla_column column, size_t most, pla_arena *scratch,
                              pla_levels *levels, size_t *filled, pla_error *error);

/* Moves the levels and their text into `arena`. */
pla_status pla_levels_keep(pla_levels *levels, pla_arena *arena, pla_error *error);

#endif
