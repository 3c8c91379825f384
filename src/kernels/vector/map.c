/* One element-wise kernel for each formula. */
#include "kernels/vector/vec.h"

typedef vec formula(vec x, vec y, vec z, vec p, vec q, vec r);

PLA_INLINE void map(const pla_arguments *a, int inputs, formula value) {
    vec p = splat(*a->by[0]), q = splat(*a->by[1]), r = splat(*a->by[2]);
    pla_matrix out = a->out, x = a->in[0], y = a->in[inputs > 1], z = a->in[inputs > 2 ? 2 : 0];
    ptrdiff_t rows = a->rows, columns = a->columns;
#define MAP_AT(row, c)                                                                             \
    store(out.at + (row)*out.stride + (c),                                                         \
          value(load(x.at + (row)*x.stride + (c)), load(y.at + (row)*y.stride + (c)),              \
                load(z.at + (row)*z.stride + (c)), p, q, r))
    if (columns <= LANES) {
        for (ptrdiff_t row = 0; row < rows; row++)
            MAP_AT(row, 0);
        return;
    }
    for (ptrdiff_t row = 0; row < rows; row++)
        for (ptrdiff_t c = 0; c < columns; c += LANES)
            MAP_AT(row, c);
}

#define X(name, inputs, value)                                                                     \
    PLA_INLINE vec value_##name(vec x, vec y, vec z, vec p, vec q, vec r) {                        \
        (void)y, (void)z, (void)p, (void)q, (void)r;                                               \
        return value;                                                                              \
    }                                                                                              \
    static void map_##name(const pla_arguments *a) {                                               \
        map(a, inputs, value_##name);                                                              \
    }
PLA_FORMULAS(X)
#undef X

#define X(name, inputs, value) map_##name,
pla_kernel *const OWN(maps)[PLA_FORMULA_COUNT] = {PLA_FORMULAS(X)};
