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
    for (ptrdiff_t row = 0; row < rows; row++) {
        ptrdiff_t c = 0;
        for (; c + 3 * LANES < columns; c += 4 * LANES)
            UNROLL for (ptrdiff_t v = 0; v < 4; v++) MAP_AT(row, c + v * LANES);
        for (; c < columns; c += LANES)
            MAP_AT(row, c);
    }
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

void OWN(adam)(const pla_arguments *a) {
    const float *const *first = a->averages[0]->by, *const *second = a->averages[1]->by;
    const vec p1 = splat(*first[0]), q1 = splat(*first[1]), p2 = splat(*second[0]),
              q2 = splat(*second[1]);
    const vec p = splat(*a->by[0]), q = splat(*a->by[1]), r = splat(*a->by[2]), unused = splat(0);
    const pla_arguments own = *a;
    for (ptrdiff_t row = 0; row < own.rows; row++)
        for (ptrdiff_t c = 0; c < own.columns; c += LANES) {
#define AT(matrix) ((matrix).at + row * (matrix).stride + c)
            vec change = load(AT(own.in[0]));
            vec mean = value_MIX(load(AT(own.in[1])), change, unused, p1, q1, unused);
            vec square = value_MIX_SQUARE(load(AT(own.in[2])), change, unused, p2, q2, unused);
            store(AT(own.out), value_MIX_OVER_ROOT(load(AT(own.out)), mean, square, p, q, r));
            store(AT(own.in[1]), mean);
            store(AT(own.in[2]), square);
        }
}
