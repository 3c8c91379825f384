/* What the kernels that end in out = by[0] sums + by[1] in[2] have in common. */
#ifndef PLA_KERNELS_VECTOR_SUMS_H
#define PLA_KERNELS_VECTOR_SUMS_H

#include "kernels/vector/vec.h"

/* Writes sums[rows * vectors] to the tile of `out` whose corner is (row, column). */
PLA_INLINE void write_sums(const pla_arguments *a, ptrdiff_t row, ptrdiff_t column, const int rows,
                           const int vectors, vec *sums) {
    pla_matrix out = a->out, added = a->in[2];
    vec scale = splat(*a->by[0]);
    UNROLL for (int i = 0; i < rows * vectors; i++) sums[i] *= scale;
    if (added.at) {
        scale = splat(*a->by[1]);
        UNROLL for (ptrdiff_t r = 0; r < rows; r++) {
            const float *from = added.at + (row + r) * added.stride + column;
            UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
                sums[r * vectors + v] += scale * load(from + v * LANES);
            }
        }
    }
    UNROLL for (ptrdiff_t r = 0; r < rows; r++) {
        float *to = out.at + (row + r) * out.stride + column;
        UNROLL for (ptrdiff_t v = 0; v < vectors; v++) store(to + v * LANES, sums[r * vectors + v]);
    }
}

/* Does a product whose sums are too long for one pass, `most` terms at a time. */
static inline void in_passes(const pla_arguments *whole, int most, pla_kernel *product) {
    static const float one = 1;
    pla_arguments pass = *whole;
    for (int done = 0; done < whole->depth; done += most) {
        pass.depth = pla_least(most, whole->depth - done);
        if (product == OWN(indexed_product))
            pass.offsets.terms = whole->offsets.terms + done;
        else
            pass.in[0].at = whole->in[0].at + done * whole->step;
        pass.in[1].at = whole->in[1].at + done * whole->in[1].stride;
        product(&pass);
        pass.in[2] = pass.out;
        pass.by[1] = &one;
    }
}

#endif
