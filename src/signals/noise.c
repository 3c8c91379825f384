/* The noise level, after Ponomarenko and others (2007). White noise has the same variance in each
 * coefficient of a block's cosine transform, and is independent from one to the next. So the blocks
 * with the least energy at low frequencies are the flattest, yet choosing them does not bias their
 * high frequencies, which are then noise alone. */
#include "signals/noise.h"

#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "signals/axis.h"

enum { SIDE = 8, FIRST_HIGH = 9, MOST_BLOCKS = 1 << 14, FEWEST_FLAT = 16, FLAT_ONE_IN = 50 };

typedef struct {
    int clipped;      /* values at black or white, which have lost some of their noise */
    double low, high; /* mean squares of the coefficients (u, v), by u + v */
} block;

typedef struct {
    double at[SIDE][SIDE];
} square;

pla_status pla_check_picture(const pla_dimensions *shape, const float *values, double white,
                             pla_error *error) {
    if (!(white >= 0 && isfinite(white)))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "white must be a number from 0, not %g", white);
    if (shape->channels != 1 && shape->channels != 3)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the picture has %zu channels, not 1 or 3",
                        shape->channels);
    pla_framing pixels = {.cut = PLA_CUT_PATCHES, .size = 1};
    size_t count, channels;
    PLA_TRY(pla_count_cuts(&pixels, shape, &count, &channels, error));
    for (size_t i = 0; i < count * channels; i++)
        if (!isfinite(values[i]))
            return PLA_FAIL(error, PLA_ERROR_DATA, "the picture has %s in row %zu, column %zu",
                            isnan(values[i]) ? "NaN" : "an infinity",
                            i / channels / shape->width + 1, i / channels % shape->width + 1);
    return PLA_OK;
}

/* (in · basis)ᵀ: twice over, the transform of both axes. */
static square transform_rows(const square *in, const square *basis) {
    square out;
    for (int y = 0; y < SIDE; y++) {
        double sums[SIDE] = {0};
        for (int x = 0; x < SIDE; x++)
            for (int u = 0; u < SIDE; u++)
                sums[u] += in->at[y][x] * basis->at[x][u];
        for (int u = 0; u < SIDE; u++)
            out.at[u][y] = sums[u];
    }
    return out;
}

/* False for a constant block, such as a border, which says nothing of the noise. */
static bool measure(const pla_dimensions *shape, const float *corner, double white,
                    const square *basis, block *found) {
    square values;
    bool varies = false;
    *found = (block){0};
    for (size_t y = 0; y < SIDE; y++)
        for (size_t x = 0; x < SIDE; x++) {
            double value = values.at[y][x] = corner[(y * shape->width + x) * shape->channels];
            found->clipped += white > 0 && (value <= 0 || value >= white);
            varies |= value != *corner;
        }
    values = transform_rows(&values, basis);
    values = transform_rows(&values, basis);
    int highs = 0;
    for (int u = 0; u < SIDE; u++)
        for (int v = u ? 0 : 1; v < SIDE; v++) {
            *(u + v < FIRST_HIGH ? &found->low : &found->high) += values.at[u][v] * values.at[u][v];
            highs += u + v >= FIRST_HIGH;
        }
    found->high /= highs;
    return varies;
}

static int by_flatness(const void *first, const void *second) {
    const block *a = first, *b = second;
    return a->clipped != b->clipped ? a->clipped - b->clipped
                                    : (a->low > b->low) - (a->low < b->low);
}

static size_t measure_blocks(const pla_dimensions *shape, const float *noisy, double white,
                             block *blocks) {
    square basis;
    for (int x = 0; x < SIDE; x++)
        for (int u = 0; u < SIDE; u++)
            basis.at[x][u] = pla_cosine((size_t)u, (size_t)x, SIDE);
    size_t across = shape->width - SIDE + 1, count = 0;
    size_t places = (shape->height - SIDE + 1) * across * shape->channels;
    size_t step = places / MOST_BLOCKS + 1;
    while (step > 1 && (step % 2 == 0 || step % 3 == 0)) /* to visit each channel, and phase */
        step++;
    for (size_t place = 0; place < places; place += step) {
        size_t pixel = place / shape->channels;
        size_t corner = pixel / across * shape->width + pixel % across;
        count += measure(shape, noisy + corner * shape->channels + place % shape->channels, white,
                         &basis, &blocks[count]);
    }
    return count;
}

pla_status pla_estimate_noise(const pla_dimensions *shape, const float *noisy, double white,
                              double *sigma, pla_error *error) {
    PLA_TRY(pla_check_picture(shape, noisy, white, error));
    if (shape->height < SIDE || shape->width < SIDE)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "a picture of %zu x %zu pixels is too small to estimate its noise; give "
                        "sigma",
                        shape->width, shape->height);
    block *blocks = malloc(MOST_BLOCKS * sizeof *blocks);
    if (!blocks)
        return PLA_OUT_OF_MEMORY(error);
    size_t count = measure_blocks(shape, noisy, white, blocks);
    qsort(blocks, count, sizeof *blocks, by_flatness);
    size_t flat = count / FLAT_ONE_IN + FEWEST_FLAT;
    flat = flat < count ? flat : count;
    double variance = 0;
    for (size_t i = 0; i < flat; i++)
        variance += blocks[i].high / (double)flat;
    *sigma = sqrt(variance);
    free(blocks);
    return PLA_OK;
}

/* ---- Clipping ---- */

enum { LEVELS = 1024 };

/* E max(value + noise, 0) */
static double rectified_mean(double value, double sigma) {
    double t = value / sigma;
    return value * 0.5 * erfc(-t * M_SQRT1_2) + sigma * exp(-0.5 * t * t) / sqrt(2 * M_PI);
}

void pla_undo_clipping(float *values, size_t count, double sigma, double white) {
    double originals[LEVELS + 2], spread = sigma / white; /* all in units of white */
    for (int level = 0, step = 0; level <= LEVELS; level++) {
        const int steps = 8 * LEVELS;
        for (; step < steps; step++) {
            double value = (step + 0.5) / steps;
            if (rectified_mean(value, spread) - rectified_mean(value - 1, spread) >=
                (double)level / LEVELS)
                break;
        }
        originals[level] = originals[level + 1] = (double)step / steps;
    }
    for (size_t i = 0; i < count; i++) {
        double place = values[i] <= 0       ? 0
                       : values[i] >= white ? LEVELS
                                            : values[i] / white * LEVELS;
        const double *below = originals + (size_t)place;
        values[i] =
            (float)(white * (*below + (place - (double)(size_t)place) * (below[1] - *below)));
    }
}
