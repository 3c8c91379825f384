/* Marking the largest elements of each row: a few by striking them out one by one, and more by
 * bisecting for the least of them. */
#include "kernels/vector/vec.h"

enum { FEW = 4 };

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

static void mark_few(float *row, int columns, int count) {
    for (int i = 0; i < count; i++)
        strike_largest(row, columns);
    for (int c = 0; c < columns; c += LANES)
        store(row + c, if_above(splat(-FLT_MAX), load(row + c), splat(1), splat(0)));
}

/* What a pivot tells of a row: how many are above it, and its neighbours on each side. */
typedef struct {
    int above;
    float below_or_at, next;
} cut;

PLA_INLINE cut cut_at(const float *row, int columns, float pivot) {
    vec above = splat(0), lower = splat(-INFINITY), upper = splat(INFINITY), at = splat(pivot);
    for (int c = 0; c < columns; c += LANES) {
        vec x = load(row + c);
        above = if_above(x, at, above + 1, above);
        lower = if_above(x, at, lower, maximum(x, lower));
        upper = if_above(x, at, minimum(x, upper), upper);
    }
    return (cut){(int)lane_sum(above)[0], lane_maximum(lower)[0], -lane_maximum(-upper)[0]};
}

/* From `low` to below `high`, and half way between them in the order of all floats. */
PLA_INLINE float between(float low, float high) {
    if (low < 0 && high > 0)
        return 0;
    uint32_t ends[2];
    memcpy(ends, (float[]){fabsf(low), fabsf(high)}, sizeof ends);
    uint32_t bits = (ends[0] + ends[1]) / 2;
    float size;
    memcpy(&size, &bits, sizeof size);
    float middle = low < 0 ? -size : size;
    return middle < high ? middle : low;
}

/* `count` is at most `columns`. */
static void mark_many(float *row, int columns, int count) {
    /* The least to be marked is from `low` to `high`, and `sure` are above `high`. */
    float low = -FLT_MAX, high = INFINITY;
    int sure = 0;
    while (low < high && sure < count) {
        cut found = cut_at(row, columns, between(low, high));
        if (found.above > count) {
            low = found.next;
        } else {
            high = found.below_or_at;
            sure = found.above;
        }
    }
    for (int c = 0; c < columns; c += LANES) {
        vec x = load(row + c);
        store(row + c, if_above(x, splat(high), splat(1), splat(0)));
        unsigned ties = sure < count ? nonzero_lanes((vec)(x == high)) : 0;
        for (; ties && sure < count; ties &= ties - 1, sure++)
            row[c + __builtin_ctz(ties)] = 1;
    }
}

void OWN(top)(const pla_arguments *a) {
    const int count = pla_least(a->depth, a->columns);
    for (ptrdiff_t r = 0; r < a->rows; r++) {
        float *row = a->out.at + r * a->out.stride;
        for (int c = 0; c < a->columns; c += LANES) {
            vec x = load(a->in[0].at + r * a->in[0].stride + c);
            x = if_above(x, splat(-FLT_MAX), x, splat(-FLT_MAX)); /* also for NaN */
            store(row + c, first_lanes(x, a->columns - c, -INFINITY));
        }
        if (count <= FEW)
            mark_few(row, a->columns, count);
        else
            mark_many(row, a->columns, count);
    }
}
