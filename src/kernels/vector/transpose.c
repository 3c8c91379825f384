#include "kernels/vector/vec.h"

/* One square of `out`, of which only the corner rows × columns may exist. */
PLA_INLINE void flip(pla_matrix out, pla_matrix in, int rows, int columns) {
    vec square[LANES];
    UNROLL for (int i = 0; i < LANES; i++) {
        square[i] = i < columns ? load(in.at + i * in.stride) : splat(0);
    }
    transpose_square(square);
    UNROLL for (int i = 0; i < LANES; i++) {
        if (i < rows)
            store(out.at + i * out.stride, square[i]);
    }
}

void OWN(transpose)(const pla_arguments *a) {
    for (int column = 0; column < a->columns; column += LANES)
        for (int row = 0; row < a->rows; row += LANES) {
            pla_matrix out = a->out, in = a->in[0];
            out.at += row * out.stride + column;
            in.at += column * in.stride + row;
            if (row + LANES <= a->rows && column + LANES <= a->columns)
                flip(out, in, LANES, LANES);
            else
                flip(out, in, a->rows - row, a->columns - column);
        }
}
