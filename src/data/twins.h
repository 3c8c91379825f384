/* Rows that hold the same symbols, as a name does that is listed twice. */
#ifndef PLA_DATA_TWINS_H
#define PLA_DATA_TWINS_H

#include "data/data.h"

/* For the data set's i-th row, the first of its rows that is the same but for the case of ASCII
 * letters. Those whose `strata[i]` is negative stand alone. NULL if memory ran out. */
uint32_t *pla_find_twins(const pla_data *data, const int32_t *strata, pla_arena *scratch);

#endif
