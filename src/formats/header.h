/* Whether a table's first row names its columns. */
#ifndef PLA_FORMATS_HEADER_H
#define PLA_FORMATS_HEADER_H

#include "data/feature.h"

/* In `table` the first row is still data, and its text is in the names. `target` is the user's name
 * for the target, and `known` the transform of a model; either may be NULL. */
bool pla_has_header(const pla_data *table, const char *target, const pla_transform *known);

#endif
