/* Pictures and sequences, seen as a flat data set with a row for each pixel or step and a column
 * for each channel. So they are scaled, labelled and encoded by the code that serves any array. */
#ifndef PLA_DATA_STEPS_H
#define PLA_DATA_STEPS_H

#include "data/data.h"

typedef enum { PLA_INPUT_SIDE, PLA_TARGET_SIDE } pla_side;

/* That side's array, with step s of row r in row r × `steps` + s. It lists no rows, and owns
 * nothing. */
pla_data pla_steps_of(const pla_data *data, pla_side side, size_t steps);

/* The same, with the real steps of at most `most_rows` of the data set's rows, evenly spaced. */
pla_status pla_list_steps(const pla_data *data, pla_side side, size_t most_rows, pla_arena *scratch,
                          pla_data *steps, pla_error *error);

#endif
