/* Rows that are gathered from several files, class by class. */
#ifndef PLA_FORMATS_LABELLED_H
#define PLA_FORMATS_LABELLED_H

#include "data/buffer.h"
#include "data/data.h"

/* It starts zeroed, but for `error` and the origin in `parts`. */
typedef struct {
    pla_data parts;
    pla_buffer names, labels, classes; /* const char *, int32_t, const char * */
    pla_error *error;
} pla_labelled;

static inline size_t pla_labelled_rows(const pla_labelled *rows) {
    return rows->names.size / sizeof(const char *);
}

/* Both texts must live in `parts.memory`. Rows of one class follow each other, with the same
 * pointer as their `label`; or all have NULL. */
pla_status pla_add_labelled(pla_labelled *rows, const char *name, const char *label);

/* Unless `status` is a failure, makes the data set of `parts`, whose inputs are set. Either way it
 * frees the rest. */
pla_status pla_finish_labelled(pla_labelled *rows, pla_status status, pla_data **data);

#endif
