/* A data set as it was read or given: arrays, and the rows of them that belong to it. */
#ifndef PLA_DATA_DATA_H
#define PLA_DATA_DATA_H

#include <string.h>

#include "plastica.h"

#define PLA_MOST_ROWS ((size_t)UINT32_MAX)
#define PLA_MOST_COLUMNS ((size_t)1 << 20)

/* A table is an array of doubles, the target among them, in which a cell holds a number, nothing
 * (NaN) or a word: a NaN whose spare bits are an offset into `words`. What a column means is thus
 * left to the transform, and never depends on the other rows of the file that is being predicted.
 */
typedef struct {
    char *words;     /* strings end to end; NULL if the data set is not a table */
    size_t *names;   /* [columns]: offsets into `words` */
    uint32_t *lines; /* [rows]: where each row starts in its file */
    size_t target;
    bool target_chosen; /* by the user, and not by being the last column */
    bool header;
} pla_table;

struct pla_data {
    pla_array inputs, targets; /* `targets.values` is NULL in a table, or if there are none */
    pla_table table;
    const char *origin;   /* for messages: the file's name */
    bool image;           /* a row is known to be a picture */
    bool indivisible;     /* every row is needed to learn the task */
    bool owner;           /* frees the arrays and the table */
    const uint32_t *rows; /* [count], ascending */
    size_t count;
};

/* A data set of all the rows in `parts`, whose `rows` and `count` are not read. If `parts->owner`,
 * it takes the arrays and the table, even when it fails. */
PLA_API pla_status pla_data_create(const pla_data *parts, pla_data **data, pla_error *error);

/* Frees what `parts` owns, for a reader that gives up. */
PLA_API void pla_data_free_parts(const pla_data *parts);

/* Some rows of `whole`, which must outlive the view. The caller fills `*rows` [count]. */
pla_data *pla_data_view(const pla_data *whole, size_t count, uint32_t **rows);

static inline bool pla_is_table(const pla_data *data) {
    return data->table.words != NULL;
}

#define PLA_WORD_TAG UINT64_C(0x7ffd000000000000)
#define PLA_WORD_OFFSET UINT64_C(0x0000ffffffffffff)

static inline double pla_word_cell(size_t offset) {
    uint64_t bits = PLA_WORD_TAG | offset;
    double cell;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* The word in `cell`, or NULL. */
static inline const char *pla_table_word(const pla_table *table, double cell) {
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    if (!table->words || (bits & ~PLA_WORD_OFFSET) != PLA_WORD_TAG)
        return NULL;
    return table->words + (bits & PLA_WORD_OFFSET);
}

static inline const char *pla_table_name(const pla_table *table, size_t column) {
    return table->words + table->names[column];
}

/* The column of that name, else the first that differs only in letter case, else SIZE_MAX. It
 * tries column `likely` first. */
PLA_API size_t pla_table_find(const pla_table *table, size_t columns, const char *name,
                              size_t likely);

#endif
