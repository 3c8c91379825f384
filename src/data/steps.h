/* Pictures and sequences, seen as a flat data set with a row for each pixel or step and a column
 * for each channel. So they are scaled, labelled and encoded by the code that serves any array. */
#ifndef PLA_DATA_STEPS_H
#define PLA_DATA_STEPS_H

#include "data/data.h"

typedef enum { PLA_INPUT_SIDE, PLA_TARGET_SIDE } pla_side;

/* That side's array, of which each row has up to `steps`. It lists no rows, and owns nothing. */
pla_data pla_steps_of(const pla_data *data, pla_side side, size_t steps);

/* The row of that view in which a row of the data set starts. */
static inline size_t pla_first_step(const pla_data *steps, size_t row) {
    return steps->row_starts ? steps->row_starts[row] : row * steps->steps_in_row;
}

/* The row of the data set that has this row of the view. */
size_t pla_row_of_step(const pla_data *steps, size_t step);

/* The view, with the real steps of at most `most_rows` of the data set's rows, evenly spaced. */
pla_status pla_list_steps(const pla_data *data, pla_side side, size_t most_rows, pla_arena *scratch,
                          pla_data *steps, pla_error *error);

#endif
