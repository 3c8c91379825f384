/* Products through a window. Some rows at a time are unfolded into the scratch memory, or folded
 * out of it, and the ordinary product does the arithmetic. */
#include "kernels/vector/picture.h"

static const float one = 1;

/* Whole vectors are written, so what follows in `to` must be written later. */
PLA_INLINE void copy_run(float *to, const float *from, int length) {
    int i = 0;
    for (; i + LANES <= length; i += LANES)
        store(to + i, load(from + i));
    if (i < length)
        store(to + i, load_some(from + i, length - i));
}

PLA_INLINE void clear_run(float *to, int length) {
    for (int i = 0; i < length; i += LANES)
        store(to + i, splat(0));
}

PLA_INLINE void add_run(float *to, const float *from, int length) {
    int i = 0;
    for (; i + LANES <= length; i += LANES)
        store(to + i, load(to + i) + load(from + i));
    if (i < length)
        store_some(to + i, load_some(to + i, length - i) + load(from + i), length - i);
}

/* Between the picture and one unfolded row. `run` is NULL for padding. */
PLA_INLINE void transfer(float *row, float *run, int length, const bool folds) {
    if (folds && run)
        add_run(run, row, length);
    else if (run)
        copy_run(row, run, length);
    else if (!folds)
        clear_run(row, length);
}

/* The rows from `first`, counted over the samples of `x`. */
PLA_INLINE void transfer_rows(const pla_window *window, picture x, pla_matrix rows, int first,
                              int count, const bool folds) {
    const pla_window w = *window;
    const int line = w.across.taps * w.channels;
    const bool touching = x.position == w.channels && w.across.dilation == 1;
    place at = place_of(&w, first);
    for (int r = 0; r < count; r++, next_place(&w, &at)) {
        float *row = rows.at + r * rows.stride;
        const int left = first_tap(w.across, at.x);
        const bool whole = touching && left >= 0 && left + w.across.taps <= w.across.size;
        for (int i = 0, y = first_tap(w.down, at.y); i < w.down.taps;
             i++, y += w.down.dilation, row += line) {
            if (!is_inside(w.down, y))
                transfer(row, NULL, line, folds);
            else if (whole)
                transfer(row, pixel(&w, x, at.sample, y, left), line, folds);
            else
                for (ptrdiff_t j = 0, column = left; j < w.across.taps;
                     j++, column += w.across.dilation)
                    transfer(row + j * w.channels,
                             is_inside(w.across, (int)column)
                                 ? pixel(&w, x, at.sample, y, (int)column)
                                 : NULL,
                             w.channels, folds);
        }
    }
}

static void unfold(const pla_arguments *a, pla_matrix rows, int first, int count) {
    transfer_rows(a->window, picture_of(a->window, a->in[0]), rows, first, count, false);
}

static pla_matrix scratch_of(const pla_arguments *a) {
    return (pla_matrix){a->port->scratch, pla_stride(pla_unfolded_columns(a->window))};
}

static pla_matrix from_row(pla_matrix matrix, int row) {
    return (pla_matrix){matrix.at ? matrix.at + row * matrix.stride : NULL, matrix.stride};
}

void OWN(convolve)(const pla_arguments *a) {
    pla_arguments part = *a;
    part.in[0] = scratch_of(a);
    part.step = 1;
    for (int done = 0; done < a->rows; done += part.rows) {
        part.rows = pla_least(PLA_UNFOLDED_ROWS, a->rows - done);
        part.out = from_row(a->out, done);
        part.in[2] = from_row(a->in[2], done);
        unfold(a, part.in[0], done, part.rows);
        OWN(product)(&part);
    }
}

void OWN(convolve_change)(const pla_arguments *a) {
    const pla_matrix rows = scratch_of(a);
    pla_arguments part = *a;
    part.in[0] = (pla_matrix){rows.at, 1};
    part.step = rows.stride;
    int done = 0;
    do { /* a thread without samples still has its zeros to write */
        part.depth = pla_least(PLA_UNFOLDED_ROWS, a->depth - done);
        part.in[1] = from_row(a->in[1], done);
        unfold(a, rows, done, part.depth);
        OWN(product)(&part);
        part.in[2] = part.out;
        part.by[1] = &one;
        done += part.depth;
    } while (done < a->depth);
}

void OWN(convolve_back)(const pla_arguments *a) {
    const vec kept = splat(*a->by[1]);
    for (ptrdiff_t r = 0; r < a->rows; r++)
        for (int c = 0; c < a->columns; c += LANES)
            store(a->out.at + r * a->out.stride + c,
                  a->in[2].at ? kept * load(a->in[2].at + r * a->in[2].stride + c) : splat(0));

    const int rows = a->rows / a->positions * PLA_PLACES(*a->window);
    pla_arguments part = *a;
    part.out = scratch_of(a);
    part.in[2] = (pla_matrix){0};
    part.columns = pla_unfolded_columns(a->window);
    for (int done = 0; done < rows; done += part.rows) {
        part.rows = pla_least(PLA_UNFOLDED_ROWS, rows - done);
        part.in[0] = from_row(a->in[0], done);
        OWN(product)(&part);
        transfer_rows(a->window, picture_of(a->window, a->out), part.out, done, part.rows, true);
    }
}
