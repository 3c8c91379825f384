/* The product for an in[0] that is mostly zeros. Each row of the result adds up only those rows of
 * in[1] that its bit mask names; the masks are made on the way, for LANES rows at a time. */
#include "kernels/vector/sums.h"

enum { USUAL_VECTORS = 8, MOST_VECTORS = 12, WORD = 64, MOST_WORDS = 16, CACHED_FLOATS = 8192 };

typedef uint64_t mask[MOST_WORDS];

static void mask_rows(const pla_arguments *a, int first, int rows, mask masks[LANES]) {
    for (int r = 0; r < rows; r++) {
        const float *left = a->in[0].at + (first + r) * a->in[0].stride;
        for (int k = 0; k < a->depth; k += WORD) {
            int length = pla_least(WORD, a->depth - k);
            uint64_t bits = 0;
            UNROLL for (int bit = 0; bit < WORD; bit += LANES) {
                if (bit < length)
                    bits |= (uint64_t)nonzero_lanes(load(left + k + bit)) << bit;
            }
            masks[r][k / WORD] = bits & UINT64_MAX >> (WORD - length);
        }
    }
}

/* in[0] is transposed, so each lane gathers the bits of one row. */
static void mask_transposed_rows(const pla_arguments *a, int first, mask masks[LANES]) {
    for (int k = 0; k < a->depth; k += WORD) {
        words halves[2] = {{0}, {0}};
        UNROLL for (int half = 0; half < 2; half++) {
            int start = k + half * WORD / 2;
            for (int term = pla_least(start + WORD / 2, a->depth) - 1; term >= start; term--)
                halves[half] +=
                    halves[half] - (words)(load(a->in[0].at + term * a->step + first) != 0);
        }
        for (int r = 0; r < LANES; r++)
            masks[r][k / WORD] = (uint64_t)halves[1][r] << WORD / 2 | halves[0][r];
    }
}

PLA_INLINE void strip(const pla_arguments *a, int row, int column, const mask terms,
                      const int vectors) {
    const ptrdiff_t step = a->step, stride = a->in[1].stride;
    vec sums[MOST_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) sums[v] = splat(0);
    for (int k = 0; k < a->depth; k += WORD) {
        const float *left = a->in[0].at + row * a->in[0].stride + k * step;
        const float *right = a->in[1].at + k * stride + column;
        for (uint64_t bits = *terms++; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            vec factor = splat(left[bit * step]);
            UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
                sums[v] += factor * load(right + bit * stride + v * LANES);
            }
        }
    }
    write_sums(a, row, column, 1, vectors, sums);
}

#define EACH_WIDTH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)
#define DEFINE_STRIP(vectors)                                                                      \
    static void strip_##vectors(const pla_arguments *a, int row, int column, const mask terms) {   \
        strip(a, row, column, terms, vectors);                                                     \
    }
EACH_WIDTH(DEFINE_STRIP)

#define LIST_STRIP(vectors) strip_##vectors,
static void (*const strips[])(const pla_arguments *, int, int,
                              const mask) = {EACH_WIDTH(LIST_STRIP)};

/* Where rows have a few short terms each, the end of each row's loop is mispredicted and costs more
 * than the terms. So a team of rows shares a loop, and one that has run out adds zeros. */
enum { TEAM = 4, TEAM_VECTORS = REGISTERS / 8 };

PLA_INLINE void teams(const pla_arguments *given, const int vectors) {
    const pla_arguments a = *given;
    const uint64_t last = (uint64_t)1 << (a.depth - 1);
    for (int row = 0; row + TEAM <= a.rows; row += TEAM) {
        const float *left = a.in[0].at + row * a.in[0].stride;
        uint64_t bits[TEAM] = {0};
        vec sums[TEAM * TEAM_VECTORS];
        UNROLL for (int i = 0; i < TEAM * vectors; i++) sums[i] = splat(0);
        for (int k = 0; k < a.depth; k += LANES)
            UNROLL for (int r = 0; r < TEAM; r++) {
                bits[r] |= (uint64_t)nonzero_lanes(load(left + r * a.in[0].stride + k)) << k;
            }
        UNROLL for (int r = 0; r < TEAM; r++) bits[r] &= last | (last - 1);
        while (bits[0] | bits[1] | bits[2] | bits[3])
            UNROLL for (int r = 0; r < TEAM; r++) {
                const ptrdiff_t bit = __builtin_ctzll(bits[r] | last);
                const words kept = (words){0} - (uint32_t)(bits[r] != 0);
                const vec factor = (vec)((words)splat(left[r * a.in[0].stride + bit]) & kept);
                UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
                    sums[r * vectors + v] +=
                        factor * load(a.in[1].at + bit * a.in[1].stride + v * LANES);
                }
                bits[r] &= bits[r] - 1;
            }
        write_sums(&a, row, 0, TEAM, vectors, sums);
    }
}

/* Returns the rows that are done. */
static int multiply_in_teams(const pla_arguments *a) {
    const int vectors = pla_units(a->columns, LANES);
    if (a->step != 1 || a->depth == 0 || a->depth > WORD || vectors > TEAM_VECTORS)
        return 0;
    UNROLL for (int width = 1; width <= TEAM_VECTORS; width++) {
        if (width == vectors)
            teams(a, width);
    }
    return a->rows / TEAM * TEAM;
}

void OWN(sparse_product)(const pla_arguments *a) {
    /* A pass takes as many rows of in[1] as stay in the first-level cache. */
    int pass_words = pla_least(MOST_WORDS, pla_units(CACHED_FLOATS / WORD, a->columns));
    if (a->depth > pass_words * WORD) {
        in_passes(a, pass_words * WORD, OWN(sparse_product));
        return;
    }
    /* When adding in place, a row without terms is already right. */
    bool skips_empty = a->out.at == a->in[2].at && *a->by[1] == 1 && a->depth <= WORD;
    int all_vectors = pla_units(a->columns, LANES);
    for (int first = multiply_in_teams(a); first < a->rows; first += LANES) {
        int rows = pla_least(LANES, a->rows - first);
        mask masks[LANES];
        if (a->step == 1)
            mask_rows(a, first, rows, masks);
        else
            mask_transposed_rows(a, first, masks);
        unsigned wanted = (1u << rows) - 1;
        for (int r = 0; r < rows && skips_empty && a->depth > 0; r++)
            wanted ^= (unsigned)!masks[r][0] << r;
        for (; wanted; wanted &= wanted - 1) {
            int r = __builtin_ctz(wanted);
            for (int done = 0, vectors; done < all_vectors; done += vectors) {
                vectors = all_vectors - done <= MOST_VECTORS ? all_vectors - done : USUAL_VECTORS;
                strips[vectors - 1](a, first + r, done * LANES, masks[r]);
            }
        }
    }
}
