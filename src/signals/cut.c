/* Patches and frames, and the way back by overlap-add. */
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "signals/axis.h"

typedef struct {
    pla_axis down, across;
    size_t channels, count, length;
} grid;

size_t pla_framing_hop(const pla_framing *framing) {
    return framing->hop ? framing->hop : framing->size - framing->size / 2;
}

static pla_status check_framing(const pla_framing *framing, pla_error *error) {
    if (framing->cut != PLA_CUT_PATCHES && framing->cut != PLA_CUT_FRAMES)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the framing cuts neither patches nor frames");
    const char *piece = framing->cut == PLA_CUT_PATCHES ? "patch" : "frame";
    if (framing->size == 0)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the size of a %s must be at least 1", piece);
    if (framing->hop > framing->size)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "a hop of %zu is more than the %s size of %zu, and would leave gaps",
                        framing->hop, piece, framing->size);
    return PLA_OK;
}

static pla_status check_shape(const pla_framing *framing, const pla_dimensions *shape,
                              pla_error *error) {
    size_t size = framing->size;
    if (framing->cut == PLA_CUT_PATCHES && (shape->height < size || shape->width < size))
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "a picture of %zu x %zu pixels is smaller than a patch of %zu x %zu",
                        shape->width, shape->height, size, size);
    if (framing->cut == PLA_CUT_FRAMES && shape->width != 1)
        return PLA_FAIL(error, PLA_ERROR_DATA, "frames are cut from a series, not from a picture");
    if (shape->height < size)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "a series of %zu samples is shorter than a frame of %zu", shape->height,
                        size);
    size_t bytes = sizeof(double);
    if (shape->channels == 0 || __builtin_mul_overflow(bytes, shape->height, &bytes) ||
        __builtin_mul_overflow(bytes, shape->width, &bytes) ||
        __builtin_mul_overflow(bytes, shape->channels, &bytes))
        return PLA_FAIL(error, PLA_ERROR_DATA, "no array has the shape %zu x %zu x %zu",
                        shape->height, shape->width, shape->channels);
    return PLA_OK;
}

/* The caller is to use `count` signals from number `first` on. */
static pla_status lay_out(const pla_framing *framing, const pla_dimensions *shape, size_t first,
                          size_t count, grid *out, pla_error *error) {
    PLA_TRY(check_framing(framing, error));
    PLA_TRY(check_shape(framing, shape, error));
    size_t size = framing->size, hop = pla_framing_hop(framing);
    *out = (grid){.down = {shape->height, size, hop},
                  .across = framing->cut == PLA_CUT_PATCHES ? (pla_axis){shape->width, size, hop}
                                                            : (pla_axis){1, 1, 1},
                  .channels = shape->channels};
    out->count = pla_axis_windows(out->down) * pla_axis_windows(out->across);
    out->length = size * out->across.size * shape->channels;
    if (first > out->count || count > out->count - first)
        return PLA_FAIL(error, PLA_ERROR_DATA, "there are %zu signals, but only %zu were cut",
                        first + count, out->count);
    return PLA_OK;
}

static size_t top_of(const grid *cuts, size_t signal) {
    return pla_axis_start(cuts->down, signal / pla_axis_windows(cuts->across));
}

static size_t left_of(const grid *cuts, size_t signal) {
    return pla_axis_start(cuts->across, signal % pla_axis_windows(cuts->across));
}

pla_status pla_count_cuts(const pla_framing *framing, const pla_dimensions *shape, size_t *count,
                          size_t *length, pla_error *error) {
    grid cuts;
    PLA_TRY(lay_out(framing, shape, 0, 0, &cuts, error));
    *count = cuts.count;
    *length = cuts.length;
    return PLA_OK;
}

pla_status pla_cut_signals(const pla_framing *framing, const pla_dimensions *shape,
                           const float *values, size_t first, size_t count, float *signals,
                           pla_error *error) {
    grid cuts;
    PLA_TRY(lay_out(framing, shape, first, count, &cuts, error));
    size_t stride = shape->width * cuts.channels;
    size_t runs = shape->width == cuts.across.size ? 1 : cuts.down.size, run = cuts.length / runs;
    for (size_t signal = first; signal < first + count; signal++) {
        const float *corner =
            values + top_of(&cuts, signal) * stride + left_of(&cuts, signal) * cuts.channels;
        for (size_t y = 0; y < runs; y++, signals += run)
            memcpy(signals, corner + y * stride, run * sizeof *signals);
    }
    return PLA_OK;
}

/* ---- Overlap-add. The window is separable, and so is the sum of the windows over a value. ---- */

typedef struct {
    double *window; /* [size] */
    double *shares; /* one over the sum of the windows, at each place from `from` on */
    size_t from;
} weights;

static weights weigh(pla_axis axis, size_t from, size_t to) {
    double *window = calloc(axis.size + (to - from), sizeof *window);
    if (!window)
        return (weights){0};
    double *sums = window + axis.size;
    for (size_t i = 0; i < axis.size; i++)
        window[i] = pla_hann(i, axis.size);
    for (size_t w = from < axis.size ? 0 : (from - axis.size) / axis.hop;
         w < pla_axis_windows(axis) && pla_axis_start(axis, w) < to; w++) {
        size_t start = pla_axis_start(axis, w);
        for (size_t at = start > from ? start : from; at < start + axis.size && at < to; at++)
            sums[at - from] += window[at - start];
    }
    for (size_t i = 0; i < to - from; i++)
        sums[i] = 1 / sums[i];
    return (weights){window, sums, from};
}

static double weight_at(const weights *along, size_t start, size_t index) {
    return along->window[index] * along->shares[start + index - along->from];
}

static void add_signal(const grid *cuts, const weights *down, const weights *across, size_t signal,
                       const float *entries, float *values) {
    size_t top = top_of(cuts, signal), left = left_of(cuts, signal);
    for (size_t y = 0; y < cuts->down.size; y++) {
        float *row = values + ((top + y) * cuts->across.length + left) * cuts->channels;
        for (size_t x = 0; x < cuts->across.size; x++) {
            float weight = (float)(weight_at(down, top, y) * weight_at(across, left, x));
            for (size_t c = 0; c < cuts->channels; c++)
                *row++ += weight * *entries++;
        }
    }
}

pla_status pla_join_signals(const pla_framing *framing, const pla_dimensions *shape,
                            const float *signals, size_t first, size_t count, float *values,
                            pla_error *error) {
    grid cuts;
    PLA_TRY(lay_out(framing, shape, first, count, &cuts, error));
    if (count == 0)
        return PLA_OK;
    weights down =
        weigh(cuts.down, top_of(&cuts, first), top_of(&cuts, first + count - 1) + cuts.down.size);
    weights across = weigh(cuts.across, 0, shape->width);
    pla_status status = down.window && across.window ? PLA_OK : PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; status == PLA_OK && i < count; i++)
        add_signal(&cuts, &down, &across, first + i, signals + i * cuts.length, values);
    free(down.window);
    free(across.window);
    return status;
}
