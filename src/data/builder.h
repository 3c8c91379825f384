/* Building a table from text and numbers. Files and tables in memory both come this way, and so
 * are read alike. */
#ifndef PLA_DATA_BUILDER_H
#define PLA_DATA_BUILDER_H

#include "data/buffer.h"
#include "data/data.h"

enum { PLA_RECENT_TEXTS = 2048 };

/* It starts zeroed, but for `origin` and `error`. */
typedef struct {
    const char *origin;
    pla_error *error;
    pla_buffer cells, lines, words, names, targets; /* the arrays of a pla_table */
    size_t rows, columns;
    /* By hash, 1 + the offset of the last such text: a category is stored once, in constant memory.
     */
    size_t recent_words[PLA_RECENT_TEXTS], recent_spellings[PLA_RECENT_TEXTS];
} pla_builder;

/* Narrows `text` [size] to what lies between its leading and trailing spaces. */
PLA_API void pla_trim(const char **text, size_t *size);

/* These two take trimmed text. They return PLA_ERROR_DATA only if it is not UTF-8, and leave that
 * message to the caller, who knows the place. */
PLA_API pla_status pla_builder_add_name(pla_builder *table, const char *name);
PLA_API pla_status pla_builder_add_text(pla_builder *table, const char *text, char decimal_mark);

static inline const char *pla_builder_name(const pla_builder *table, size_t column) {
    return (const char *)table->words.bytes + ((const size_t *)table->names.bytes)[column];
}

/* Numbers the columns without a name, or all of them if there is no header, and refuses a name
 * that repeats. `place` follows the origin in that message. */
PLA_API pla_status pla_builder_settle_names(pla_builder *table, bool header, const char *place);

/* For pla_data_create or pla_data_free_parts. Valid until one of the buffers grows. */
PLA_API pla_data pla_builder_parts(const pla_builder *table);

#endif
