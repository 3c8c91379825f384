/* Looking up a user's word in a table of structs that each start with `const char *name`. */
#ifndef PLA_BASE_NAMES_H
#define PLA_BASE_NAMES_H

#include "base/status.h"

/* The index of the entry called `name`. An unknown name is an error that lists the known ones;
 * `kind` says what they are, as in "optimizer". */
pla_status pla_find_name(const char *kind, const char *name, const void *table, size_t count,
                         size_t entry_size, size_t *index, pla_error *error);

#define PLA_FIND_NAME(kind, name, table, index, error)                                             \
    pla_find_name(kind, name, table, PLA_COUNT(table), sizeof(table)[0], index, error)

#endif
