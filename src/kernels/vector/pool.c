/* Pooling, and sending an error back through it. The pictures have a row for each position. */
#include "kernels/vector/picture.h"

/* The taps of one place that are not on padding. A pool has no dilation. */
typedef struct {
    int first, end;
} span;

PLA_INLINE span span_of(pla_slide slide, int at) {
    int start = first_tap(slide, at);
    return (span){start < 0 ? -start : 0, pla_least(slide.taps, slide.size - start)};
}

/* The commonest window is given to the compiler as constants. */
PLA_INLINE bool is_two_by_two(const pla_window *w) {
    return w->down.taps == 2 && w->across.taps == 2 && w->down.before == 0 &&
           w->across.before == 0 && w->down.size > 1 && w->across.size > 1;
}

#define EACH_TAP(w, at, small)                                                                     \
    const span down = (small) ? (span){0, 2} : span_of((w).down, (at).y);                          \
    const span across = (small) ? (span){0, 2} : span_of((w).across, (at).x);                      \
    for (int i = down.first; i < down.end; i++)                                                    \
        for (int j = across.first; j < across.end; j++)

#define TAP(w, of, at)                                                                             \
    pixel(&(w), of, (at).sample, first_tap((w).down, (at).y) + i, first_tap((w).across, (at).x) + j)

#define TAP_NUMBER(w, small) splat((float)(i * ((small) ? 2 : (w).across.taps) + j))

PLA_INLINE void pool(const pla_arguments *a, const pla_pooling pooling, const bool small) {
    const pla_window w = *a->window;
    const picture x = picture_of(&w, a->in[0]), move = picture_of(&w, a->in[1]);
    const pla_matrix out = a->out, pooled = a->in[2];
    const vec scale = splat(*a->by[0]);
    place at = {0};
    for (ptrdiff_t row = 0, rows = a->rows; row < rows; row++, next_place(&w, &at))
        for (int c = 0; c < w.channels; c += LANES) {
            vec result = splat(pooling == PLA_POOL_SUM ? 0 : -FLT_MAX), winner = splat(0);
            EACH_TAP(w, at, small) {
                vec value = load(TAP(w, x, at) + c);
                if (pooling == PLA_POOL_CHANGE)
                    value = (value - load(pooled.at + row * pooled.stride + c)) +
                            load(TAP(w, move, at) + c);
                winner = if_above(value, result, TAP_NUMBER(w, small), winner);
                result = pooling == PLA_POOL_SUM ? result + scale * value : maximum(result, value);
            }
            store(out.at + row * out.stride + c, pooling == PLA_POOL_WINNER ? winner : result);
        }
}

#define POOL_AS(pooling)                                                                           \
    case pooling:                                                                                  \
        is_two_by_two(a->window) ? pool(a, pooling, true) : pool(a, pooling, false);               \
        break;

void OWN(pool)(const pla_arguments *a) {
    switch (a->pooling) {
        POOL_AS(PLA_POOL_SUM)
        POOL_AS(PLA_POOL_MAX)
        POOL_AS(PLA_POOL_WINNER)
        POOL_AS(PLA_POOL_CHANGE)
    }
}

/* `tiles`: each position is under exactly one tap. */
PLA_INLINE void unpool(const pla_arguments *a, const bool small, const bool tiles) {
    const pla_window w = *a->window;
    const picture x = picture_of(&w, a->out);
    const pla_matrix errors = a->in[0], winners = a->in[1];
    const vec scale = splat(*a->by[0]);
    const ptrdiff_t rows = (ptrdiff_t)(a->rows / a->positions) * w.down.places * w.across.places;
    for (ptrdiff_t row = 0; row < a->rows && !tiles; row++)
        for (int c = 0; c < w.channels; c += LANES)
            store(x.at + row * x.position + c, splat(0));
    place at = {0};
    for (ptrdiff_t row = 0; row < rows; row++, next_place(&w, &at))
        for (int c = 0; c < w.channels; c += LANES) {
            const vec error = scale * load(errors.at + row * errors.stride + c);
            const vec winner = winners.at ? load(winners.at + row * winners.stride + c) : splat(0);
            EACH_TAP(w, at, small) {
                float *to = TAP(w, x, at) + c;
                vec share =
                    winners.at ? (vec)((winner == TAP_NUMBER(w, small)) & (ints)error) : error;
                store(to, tiles ? share : load(to) + share);
            }
        }
}

PLA_INLINE bool is_tiled(pla_slide slide) {
    return slide.stride == slide.taps && slide.places * slide.taps == slide.size;
}

void OWN(unpool)(const pla_arguments *a) {
    if (is_two_by_two(a->window) && is_tiled(a->window->down) && is_tiled(a->window->across))
        unpool(a, true, true);
    else
        unpool(a, false, false);
}
