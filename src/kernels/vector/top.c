/* Marking the largest elements of each row. */
#include "kernels/vector/vec.h"

/* Sets the first of the row's largest to −∞. */
PLA_INLINE void strike_largest(float *row, int columns) {
    vec most = splat(-INFINITY), where = splat(0);
    for (int c = 0; c < columns; c += LANES) {
        vec x = load(row + c);
        where = if_above(x, most, lane_numbers() + (float)c, where);
        most = maximum(x, most);
    }
    vec first = lane_maximum(if_above(lane_maximum(most), most, splat(-INFINITY), -where));
    row[(int)-first[0]] = -INFINITY;
}

void OWN(top)(const pla_arguments *a) {
    for (ptrdiff_t r = 0; r < a->rows; r++) {
        float *row = a->out.at + r * a->out.stride;
        for (int c = 0; c < a->columns; c += LANES) {
            vec x = maximum(load(a->in[0].at + r * a->in[0].stride + c), splat(-FLT_MAX));
            store(row + c, first_lanes(x, a->columns - c, -INFINITY));
        }
        for (int i = pla_least(a->depth, a->columns); i > 0; i--)
            strike_largest(row, a->columns);
        for (int c = 0; c < a->columns; c += LANES)
            store(row + c, if_above(splat(-FLT_MAX), load(row + c), splat(1), splat(0)));
    }
}
