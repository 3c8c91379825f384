/* A dictionary as a sheet of tiles, one an atom. */
#include <math.h>

#include "base/status.h"

enum { GAP = 2, LEAST_PATCH_SIDE = 32, CURVE_WIDTH = 128, CURVE_HEIGHT = 48 };

static const float paper = 1, ink = 0, curve_ground = 0.9f;

typedef struct {
    float *corner;
    size_t stride; /* from one row of the sheet to the next */
    pla_dimensions shape;
} tile;

/* What brings the atom's entries into [−½, ½]. */
static double scale_of(const float *atom, size_t length) {
    float largest = 0;
    for (size_t i = 0; i < length; i++)
        largest = fmaxf(largest, fabsf(atom[i]));
    return largest > 0 ? 0.5 / largest : 0;
}

static void draw_patch(const float *atom, size_t side, tile out) {
    size_t channels = out.shape.channels, zoom = out.shape.width / side;
    double scale = scale_of(atom, side * side * channels);
    for (size_t y = 0; y < out.shape.height; y++)
        for (size_t x = 0; x < out.shape.width; x++)
            for (size_t c = 0; c < channels; c++)
                out.corner[y * out.stride + x * channels + c] =
                    (float)(0.5 + scale * atom[(y / zoom * side + x / zoom) * channels + c]);
}

static double between_entries(const float *entries, size_t step, double place) {
    size_t below = (size_t)place;
    double share = place - (double)below, value = entries[below * step];
    return share > 0 ? value + share * (entries[(below + 1) * step] - value) : value;
}

/* Each column of pixels is inked over the range that the curve takes within it. */
static void draw_curve(const float *entries, size_t count, size_t step, double scale, tile out) {
    double span = (double)(count - 1), bottom = (double)(out.shape.height - 1);
    for (size_t x = 0; x < CURVE_WIDTH; x++) {
        double from = span * (double)x / CURVE_WIDTH, to = span * (double)(x + 1) / CURVE_WIDTH;
        double low = between_entries(entries, step, to), high = low;
        for (size_t i = (size_t)from; (double)i <= to; i++) {
            double value = between_entries(entries, step, fmax((double)i, from));
            low = fmin(low, value);
            high = fmax(high, value);
        }
        long first = lround((0.5 - scale * high) * bottom);
        long last = lround((0.5 - scale * low) * bottom);
        for (long y = 0; y < (long)out.shape.height; y++)
            out.corner[(size_t)y * out.stride + x] = y >= first && y <= last ? ink : curve_ground;
    }
}

/* The channels lie one above the other. */
static void draw_curves(const float *atom, size_t length, tile out) {
    size_t curves = out.shape.height / CURVE_HEIGHT;
    double scale = scale_of(atom, length);
    out.shape.height = CURVE_HEIGHT;
    for (size_t c = 0; c < curves; c++, out.corner += CURVE_HEIGHT * out.stride)
        draw_curve(atom + c, length / curves, curves, scale, out);
}

static pla_dimensions tile_shape(const pla_framing *framing) {
    size_t channels = framing->channels ? framing->channels : 1;
    if (framing->cut != PLA_CUT_PATCHES)
        return (pla_dimensions){CURVE_HEIGHT * (framing->cut ? channels : 1), CURVE_WIDTH, 1};
    size_t side = (LEAST_PATCH_SIDE + framing->size - 1) / framing->size * framing->size;
    return (pla_dimensions){side, side, channels};
}

pla_status pla_draw_atoms(const pla_dictionary *dictionary, pla_dimensions *shape, float *values,
                          pla_error *error) {
    const pla_dictionary_facts *about = pla_dictionary_about(dictionary);
    pla_dimensions each = tile_shape(&about->framing);
    if (each.channels != 1 && each.channels != 3)
        return PLA_FAIL(error, PLA_ERROR_DATA, "patches of %zu channels cannot be drawn",
                        each.channels);
    size_t height = each.height + GAP, width = each.width + GAP;
    size_t columns = (size_t)ceil(sqrt((double)(about->atoms * height) / (double)width));
    columns = columns < about->atoms ? columns : about->atoms;
    size_t rows = (about->atoms + columns - 1) / columns;
    *shape = (pla_dimensions){rows * height + GAP, columns * width + GAP, each.channels};
    if (!values)
        return PLA_OK;
    size_t stride = shape->width * each.channels;
    for (size_t i = 0; i < shape->height * stride; i++)
        values[i] = paper;
    for (size_t a = 0; a < about->atoms; a++) {
        size_t top = a / columns * height + GAP, left = a % columns * width + GAP;
        tile out = {values + top * stride + left * each.channels, stride, each};
        if (about->framing.cut == PLA_CUT_PATCHES)
            draw_patch(about->values + a * about->length, about->framing.size, out);
        else
            draw_curves(about->values + a * about->length, about->length, out);
    }
    return PLA_OK;
}
