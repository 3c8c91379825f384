/* Few atoms lose faint texture, which an empirical Wiener filter brings back (Ghael, Sayeed and
 * Baraniuk 1997). In overlapping blocks, each cosine coefficient of the noisy picture is scaled by
 *
 *     e / (e + k σ²),    e = p² + lost,
 *
 * where p is that of the first estimate, and k < 1 as p is too small. `lost` is the energy that
 * neither p nor the noise explains, averaged over nearby blocks and frequencies. The result is the
 * mean of the two estimates. Values are in units of σ, and in orthonormal opponent colours, in
 * which the noise stays white. */
#include "signals/refine.h"

#include <string.h>

#include "signals/axis.h"

enum { SIDE = 12, HOP = 3 };

static const float doubt = 0.6f;    /* k */
static const float fading = 0.125f; /* the share of a new block in a running mean */
static const float outlier = 6;    /* an edge gives more, and says nothing of the texture near it */
static const float chance = 0.05f; /* what such a mean of noise alone may come to */

static const float grey[3][3] = {{1}};
static const float opponents[3][3] = {{0.57735027f, 0.57735027f, 0.57735027f},
                                      {0.70710678f, 0, -0.70710678f},
                                      {0.40824829f, -0.81649658f, 0.40824829f}};

typedef struct {
    float at[SIDE][SIDE];
} block;

struct pla_refiner {
    pla_dimensions shape;
    const float (*colours)[3];
    float sigma, *clean;
    block cosines, transposed, window;
    block blur;  /* takes the mean of three neighbouring frequencies */
    block *lost; /* [channels, blocks across]: running means down each column of blocks */
    float *noisy, *estimate, *sums, *weights; /* [channels, SIDE, width]: row y is at y mod SIDE */
    size_t rows, block_rows;                  /* so far */
};

pla_refiner *pla_refiner_create(pla_arena *arena, const pla_dimensions *shape, double sigma,
                                float *clean) {
    size_t band = shape->channels * SIDE * shape->width;
    pla_refiner *made = pla_arena_array(arena, 1, sizeof *made);
    float *bands = pla_arena_array(arena, band, 4 * sizeof *bands);
    block *lost = pla_arena_array(arena, shape->channels * (shape->width / HOP + 1), sizeof *lost);
    if (!made || !bands || !lost)
        return NULL;
    *made = (pla_refiner){.shape = *shape,
                          .colours = shape->channels == 3 ? opponents : grey,
                          .sigma = (float)sigma,
                          .clean = clean,
                          .lost = lost,
                          .noisy = bands,
                          .estimate = bands + band,
                          .sums = bands + 2 * band,
                          .weights = bands + 3 * band};
    for (size_t u = 0; u < SIDE; u++)
        for (size_t x = 0; x < SIDE; x++) {
            made->cosines.at[u][x] = made->transposed.at[x][u] = (float)pla_cosine(u, x, SIDE);
            made->blur.at[u][x] =
                (float)((u <= x + 1 && x <= u + 1) + (u == x && u % (SIDE - 1) == 0)) / 3;
            made->window.at[u][x] = (float)(pla_hann(u, SIDE) * pla_hann(x, SIDE));
        }
    return made;
}

static size_t place_of(const pla_refiner *job, size_t channel, size_t y, size_t x) {
    return (channel * SIDE + y % SIDE) * job->shape.width + x;
}

static block product(const block *a, const block *b) {
    block out;
    for (int i = 0; i < SIDE; i++) {
        float sums[SIDE] = {0};
#pragma GCC unroll 1 /* so that it is the inner loop that becomes vectors */
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++)
                sums[j] += a->at[i][k] * b->at[k][j];
        memcpy(out.at[i], sums, sizeof sums);
    }
    return out;
}

static block spectrum(const pla_refiner *job, const float *band, size_t channel, size_t top,
                      size_t left) {
    block values;
    for (size_t y = 0; y < SIDE; y++)
        memcpy(values.at[y], band + place_of(job, channel, top + y, left), sizeof values.at[y]);
    block half = product(&job->cosines, &values);
    return product(&half, &job->transposed);
}

/* Adds a block to the running means down its column and along its row. */
static block gains_of(const pla_refiner *job, const block *noisy, const block *estimate,
                      block *down, block *along) {
    for (int v = 0; v < SIDE; v++)
        for (int u = 0; u < SIDE; u++) {
            float a = noisy->at[v][u], p = estimate->at[v][u], rest = a * a - p * p;
            down->at[v][u] += fading * ((rest < outlier ? rest : outlier) - 1 - down->at[v][u]);
            along->at[v][u] += fading * (down->at[v][u] - along->at[v][u]);
        }
    along->at[0][0] = 0; /* the block's mean is kept whole */
    block half = product(&job->blur, along), gains = product(&half, &job->blur);
    for (int v = 0; v < SIDE; v++)
        for (int u = 0; u < SIDE; u++) {
            float p = estimate->at[v][u], lost = gains.at[v][u] - chance;
            gains.at[v][u] = 1 - doubt / (p * p + (lost + fabsf(lost)) / 2 + doubt);
        }
    gains.at[0][0] = 1;
    return gains;
}

/* A block counts by the inverse of the noise that it keeps. */
static void filter_block(pla_refiner *job, size_t channel, size_t top, size_t left, block *down,
                         block *along) {
    block values = spectrum(job, job->noisy, channel, top, left);
    block estimate = spectrum(job, job->estimate, channel, top, left);
    block gains = gains_of(job, &values, &estimate, down, along);
    float columns[SIDE] = {0}, kept = 0;
    for (int v = 0; v < SIDE; v++)
        for (int u = 0; u < SIDE; u++) {
            values.at[v][u] *= gains.at[v][u];
            columns[u] += gains.at[v][u] * gains.at[v][u];
        }
    for (int u = 0; u < SIDE; u++)
        kept += columns[u];
    block half = product(&job->transposed, &values);
    values = product(&half, &job->cosines);
    for (size_t y = 0; y < SIDE; y++) {
        size_t first = place_of(job, channel, top + y, left);
        float *restrict sums = job->sums + first, *restrict weights = job->weights + first;
        for (size_t x = 0; x < SIDE; x++) {
            float weight = job->window.at[y][x] * (1 / kept);
            sums[x] += weight * values.at[y][x];
            weights[x] += weight;
        }
    }
}

static void write_row(pla_refiner *job, size_t y) {
    size_t channels = job->shape.channels, width = job->shape.width;
    float *row = job->clean + y * width * channels;
    memset(row, 0, width * channels * sizeof *row);
    for (size_t k = 0; k < channels; k++)
        for (size_t x = 0, at = place_of(job, k, y, 0); x < width; x++, at++) {
            float mean = (job->sums[at] / job->weights[at] + job->estimate[at]) / 2 * job->sigma;
            for (size_t c = 0; c < channels; c++)
                row[x * channels + c] += job->colours[k][c] * mean;
            job->sums[at] = job->weights[at] = 0;
        }
}

static void keep_row(const pla_refiner *job, const float *row, size_t y, float *band) {
    size_t channels = job->shape.channels;
    for (size_t k = 0; k < channels; k++)
        for (size_t x = 0, at = place_of(job, k, y, 0); x < job->shape.width; x++, at++) {
            float sum = 0;
            for (size_t c = 0; c < channels; c++)
                sum += job->colours[k][c] * row[x * channels + c];
            band[at] = sum / job->sigma;
        }
}

void pla_refiner_add_row(pla_refiner *refiner, const float *noisy, const float *estimate) {
    const pla_dimensions *shape = &refiner->shape;
    size_t y = refiner->rows++, length = shape->width * shape->channels;
    if (shape->height < SIDE || shape->width < SIDE) {
        memcpy(refiner->clean + y * length, estimate, length * sizeof *estimate);
        return;
    }
    keep_row(refiner, noisy, y, refiner->noisy);
    keep_row(refiner, estimate, y, refiner->estimate);
    pla_axis down = {shape->height, SIDE, HOP}, across = {shape->width, SIDE, HOP};
    size_t top = pla_axis_start(down, refiner->block_rows);
    if (refiner->rows < top + SIDE)
        return;
    block *lost = refiner->lost;
    for (size_t channel = 0; channel < shape->channels; channel++) {
        block along = {0};
        for (size_t i = 0; i < pla_axis_windows(across); i++)
            filter_block(refiner, channel, top, pla_axis_start(across, i), lost++, &along);
    }
    for (size_t end = pla_axis_done(down, refiner->block_rows++); top < end; top++)
        write_row(refiner, top);
}
