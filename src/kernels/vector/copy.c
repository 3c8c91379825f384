/* Copying pieces of rows within each sample: to reshape, to join, or to visit one time step. */
#include "kernels/vector/vec.h"

typedef struct {
    float *at;
    ptrdiff_t piece, sample;
} cursor;

PLA_INLINE cursor cursor_at(pla_matrix matrix, pla_spot spot, int positions, int round) {
    return (cursor){matrix.at + (spot.row + round * spot.tick) * matrix.stride + spot.column,
                    spot.down * matrix.stride + spot.across, positions * matrix.stride};
}

void OWN(copy)(const pla_arguments *a) {
    const pla_copying *how = a->copying;
    const cursor from = cursor_at(a->in[0], how->from, a->depth, a->port->round);
    const cursor to = cursor_at(a->out, how->to, a->positions, a->port->round);
    const int samples = a->rows / a->positions, pieces = how->pieces, length = how->length;
    /* A scan's next step is far from this one's other samples, so it is asked for now. */
    const bool is_last = a->port->round + 1 >= a->depth * a->positions;
    const ptrdiff_t ahead =
        is_last ? 0 : how->from.tick * a->in[0].stride + how->to.tick * a->out.stride;
    for (ptrdiff_t sample = 0; sample < samples; sample++)
        for (ptrdiff_t piece = 0; piece < pieces; piece++) {
            const float *source = from.at + sample * from.sample + piece * from.piece;
            float *target = to.at + sample * to.sample + piece * to.piece;
            const float *later = (how->from.tick ? source : target) + ahead;
            int i = 0;
            for (; i + LANES <= length; i += LANES) {
                store(target + i, load(source + i));
                if (ahead)
                    __builtin_prefetch(later + i);
            }
            if (i < length)
                store_some(target + i, load_some(source + i, length - i), length - i);
        }
}
