/* The product with a transposed in[1], read as it lies: each element of the result is the dot
 * product of two rows. For a batch of a few rows this beats making a transposed copy. */
#include "kernels/vector/sums.h"

/* LANES elements of one row of the result, of which `count` exist. */
static void dots(const pla_arguments *a, int row, int column, int count) {
    const float *left = a->in[0].at + row * a->in[0].stride, *right[LANES];
    vec sums[LANES];
    UNROLL for (int i = 0; i < LANES; i++) {
        right[i] = a->in[1].at + (column + pla_least(i, count - 1)) * a->in[1].stride;
        sums[i] = splat(0);
    }
    int k = 0;
    for (; k + LANES <= a->depth; k += LANES)
        UNROLL for (int i = 0; i < LANES; i++) sums[i] += load(left + k) * load(right[i] + k);
    if (k < a->depth)
        UNROLL for (int i = 0; i < LANES; i++) {
            sums[i] += first_lanes(load(left + k) * load(right[i] + k), a->depth - k, 0);
        }
    transpose_square(sums);
    UNROLL for (int i = 1; i < LANES; i++) sums[0] += sums[i];
    write_sums(a, row, column, 1, 1, sums);
}

void OWN(dot_product)(const pla_arguments *a) {
    for (int column = 0; column < a->columns; column += LANES)
        for (int row = 0; row < a->rows; row++)
            dots(a, row, column, a->columns - column);
}
