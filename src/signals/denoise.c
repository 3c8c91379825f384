/* Denoising over a learned dictionary (Elad and Aharon 2006). Each overlapping patch, less its mean
 * colour, gets the fewest atoms that leave a residual no larger than the noise would be:
 *
 *     ‖x − zD‖² ≤ σ² (n + c √(2n)),    as the energy of noise in n values is σ² (n ± √(2n)).
 *
 * The dictionary starts as cosines, and is learned from the noisy patches by the same codes. Each
 * pixel is then a weighted mean of the patches that cover it, and refine.c has the last word.
 * Patches are in units of σ. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/random.h"
#include "base/status.h"
#include "signals/axis.h"
#include "signals/noise.h"
#include "signals/refine.h"

enum { USUAL_PATCH = 9, MOST_PATCH = 32, USUAL_ATOMS = 256, BATCH = 1024, BATCHES = 100 };
enum { MOST_CHANNELS = 3 };

static const double margin = 1.2; /* c */

typedef struct {
    pla_dimensions shape;
    const float *noisy;
    pla_denoise_options options; /* with the defaults filled in */
    pla_axis down, across;
    size_t run, length; /* the values in a row of a patch, and in all of it */
    pla_coder_options coding;
    float *patches, *decoded; /* [BATCH, length] */
    float *means;             /* [BATCH, run]: each patch's mean colour, along a row */
    float *window;            /* [length] */
    float *sums, *weights;    /* [patch, width, channels]: row y of the picture is at y mod patch */
    double nonzeros;
    pla_arena arena;
    pla_learner *learner;
    pla_dictionary *dictionary;
    pla_coder *coder;
} denoiser;

/* ---- Patches ---- */

static void cut_patch(denoiser *job, size_t top, size_t left, size_t slot) {
    size_t side = job->options.patch, channels = job->shape.channels, run = job->run;
    size_t stride = job->shape.width * channels;
    const float *corner = job->noisy + top * stride + left * channels;
    float *restrict patch = job->patches + slot * job->length;
    float *restrict means = job->means + slot * run;
    float scale = (float)(1 / job->options.sigma), colour[MOST_CHANNELS] = {0};
    memcpy(means, corner, run * sizeof *means);
    for (size_t y = 1; y < side; y++)
        for (size_t i = 0; i < run; i++)
            means[i] += corner[y * stride + i];
    for (size_t c = 0; c < channels; c++) {
        for (size_t i = c; i < run; i += channels)
            colour[c] += means[i];
        for (size_t i = c; i < run; i += channels)
            means[i] = colour[c] / (float)(side * side);
    }
    for (size_t y = 0; y < side; y++)
        for (size_t i = 0; i < run; i++)
            patch[y * run + i] = (corner[y * stride + i] - means[i]) * scale;
}

/* A patch with fewer atoms kept less of the noise, and counts for more. */
static void add_patch(denoiser *job, size_t top, size_t left, size_t slot, size_t nonzeros) {
    size_t side = job->options.patch, run = job->run;
    size_t stride = job->shape.width * job->shape.channels;
    const float *decoded = job->decoded + slot * job->length, *means = job->means + slot * run;
    float sigma = (float)job->options.sigma;
    float trust = 1 / (float)(1 + nonzeros);
    for (size_t y = 0, row = top % side; y < side; y++, row = row + 1 < side ? row + 1 : 0) {
        size_t first = row * stride + left * job->shape.channels;
        float *restrict sums = job->sums + first, *restrict weights = job->weights + first;
        for (size_t i = 0; i < run; i++) {
            float weight = trust * job->window[y * run + i];
            sums[i] += weight * (sigma * decoded[y * run + i] + means[i]);
            weights[i] += weight;
        }
    }
}

/* ---- The dictionary ---- */

/* Products of cosines, at as many frequencies as there is room for; in colour, first in grey. */
static void fill_cosines(const denoiser *job, float *atoms) {
    static const float colours[MOST_CHANNELS][MOST_CHANNELS] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}};
    size_t side = job->options.patch, channels = job->shape.channels, count = job->options.atoms;
    size_t each = (count + channels - 1) / channels, steps = (size_t)ceil(sqrt((double)each + 1));
    double unit = M_PI / (double)(steps > side ? steps : side);
    for (size_t a = 0; a < count; a++) {
        size_t v = (a / channels + 1) / steps, u = (a / channels + 1) % steps;
        double wave[MOST_PATCH * MOST_PATCH] = {0}, mean = 0;
        for (size_t y = 0; y < side; y++)
            for (size_t x = 0; x < side; x++)
                mean += wave[y * side + x] = cos(unit * (double)v * ((double)y + 0.5)) *
                                             cos(unit * (double)u * ((double)x + 0.5));
        mean /= (double)(side * side);
        for (size_t i = 0; i < side * side; i++)
            for (size_t c = 0; c < channels; c++)
                *atoms++ = (float)(wave[i] - mean) * colours[a % channels][c];
    }
}

static size_t draw_start(pla_random *stream, pla_axis axis) {
    return (size_t)(pla_random_uniform(stream) * (double)(axis.length - axis.size + 1));
}

static bool needs_atoms(const denoiser *job, size_t slot) {
    const float *patch = job->patches + slot * job->length;
    float energy = 0;
    for (size_t i = 0; i < job->length; i++)
        energy += patch[i] * patch[i];
    return energy > job->coding.residual;
}

/* Patches that look like noise alone have nothing to teach. Returns how many others it found. */
static size_t draw_batch(denoiser *job, pla_random *stream) {
    size_t count = 0;
    for (int tries = 0; tries < 4 * BATCH && count < BATCH; tries++) {
        size_t top = draw_start(stream, job->down);
        cut_patch(job, top, draw_start(stream, job->across), count);
        count += needs_atoms(job, count);
    }
    return count;
}

static pla_status learn(denoiser *job, pla_error *error) {
    float *cosines = pla_arena_array(&job->arena, job->options.atoms, job->length * sizeof(float));
    if (!cosines)
        return PLA_OUT_OF_MEMORY(error);
    fill_cosines(job, cosines);
    pla_learner_options options = {
        .atoms = job->options.atoms,
        .length = job->length,
        .coding = job->coding,
        .batch = BATCH,
        .start = &(pla_array){cosines, PLA_FLOAT32, job->options.atoms, job->length},
        .seed = job->options.seed};
    PLA_TRY(pla_learner_create(&options, &job->learner, error));
    pla_random stream = pla_random_stream(job->options.seed, PLA_RANDOM_ORDER, 0);
    for (int batch = 0; batch < BATCHES; batch++) {
        pla_array patches = {job->patches, PLA_FLOAT32, draw_batch(job, &stream), job->length};
        if (patches.rows > 0)
            PLA_TRY(pla_learner_feed(job->learner, &patches, error));
    }
    return pla_learner_dictionary(job->learner, &job->dictionary, error);
}

/* ---- The picture, one row of patches at a time ---- */

static pla_status code_row(denoiser *job, size_t top, pla_error *error) {
    size_t across = pla_axis_windows(job->across);
    for (size_t first = 0; first < across; first += BATCH) {
        size_t count = across - first < BATCH ? across - first : BATCH;
        for (size_t i = 0; i < count; i++)
            cut_patch(job, top, pla_axis_start(job->across, first + i), i);
        pla_sparse_codes sparse;
        PLA_TRY(pla_encode(job->coder, &(pla_array){job->patches, PLA_FLOAT32, count, job->length},
                           &(pla_codes){.sparse = &sparse, .decoded = job->decoded}, error));
        for (size_t i = 0; i < count; i++)
            add_patch(job, top, pla_axis_start(job->across, first + i), i,
                      (size_t)(sparse.starts[i + 1] - sparse.starts[i]));
        job->nonzeros += (double)sparse.starts[count];
    }
    return PLA_OK;
}

/* A row is written once no later patch reads it, so `clean` may be the noisy picture. */
static pla_status restore(denoiser *job, float *clean, pla_error *error) {
    size_t stride = job->shape.width * job->shape.channels;
    pla_refiner *refiner = pla_refiner_create(&job->arena, &job->shape, job->options.sigma, clean);
    if (!refiner)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < pla_axis_windows(job->down); row++) {
        size_t top = pla_axis_start(job->down, row);
        PLA_TRY(code_row(job, top, error));
        for (size_t y = top; y < pla_axis_done(job->down, row); y++) {
            float *sums = job->sums + y % job->options.patch * stride;
            float *weights = job->weights + y % job->options.patch * stride;
            for (size_t i = 0; i < stride; i++)
                sums[i] /= weights[i];
            pla_refiner_add_row(refiner, job->noisy + y * stride, sums);
            memset(sums, 0, stride * sizeof *sums);
            memset(weights, 0, stride * sizeof *weights);
        }
    }
    if (job->options.white > 0)
        pla_undo_clipping(clean, job->shape.height * stride, job->options.sigma,
                          job->options.white);
    return PLA_OK;
}

/* ---- Setting up ---- */

static pla_status choose(denoiser *job, pla_error *error) {
    pla_denoise_options *options = &job->options;
    const pla_dimensions *shape = &job->shape;
    if (!(options->sigma >= 0 && isfinite(options->sigma)))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "sigma must be a number above 0, not %g",
                        options->sigma);
    if (options->patch == 1 || options->patch > MOST_PATCH)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "a patch's side must be from 2 to %d, not %zu",
                        MOST_PATCH, options->patch);
    size_t fitting = shape->height < shape->width ? shape->height : shape->width;
    if (!options->patch)
        options->patch = fitting > 1 && fitting < USUAL_PATCH ? fitting : USUAL_PATCH;
    options->hop = options->hop ? options->hop : 1;
    options->atoms = options->atoms ? options->atoms : USUAL_ATOMS;
    pla_framing framing = {.cut = PLA_CUT_PATCHES, .size = options->patch, .hop = options->hop};
    PLA_TRY(pla_count_cuts(&framing, shape, &(size_t){0}, &job->length, error));
    job->run = options->patch * shape->channels;
    job->down = (pla_axis){shape->height, options->patch, options->hop};
    job->across = (pla_axis){shape->width, options->patch, options->hop};
    double freedom = (double)(job->length - shape->channels);
    job->coding = (pla_coder_options){.solver = "omp",
                                      .residual = freedom + margin * sqrt(2 * freedom),
                                      .threads = options->threads};
    return options->sigma > 0
               ? pla_check_picture(shape, job->noisy, options->white, error)
               : pla_estimate_noise(shape, job->noisy, options->white, &options->sigma, error);
}

static pla_status allocate(denoiser *job, pla_error *error) {
    size_t side = job->options.patch, band = job->shape.width * job->run;
    job->patches = pla_arena_array(&job->arena, BATCH * job->length, sizeof(float));
    job->decoded = pla_arena_array(&job->arena, BATCH * job->length, sizeof(float));
    job->means = pla_arena_array(&job->arena, BATCH * job->run, sizeof(float));
    job->window = pla_arena_array(&job->arena, job->length, sizeof(float));
    job->sums = pla_arena_array(&job->arena, band, sizeof(float));
    job->weights = pla_arena_array(&job->arena, band, sizeof(float));
    if (!job->patches || !job->decoded || !job->means || !job->window || !job->sums ||
        !job->weights)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < job->length; i++)
        job->window[i] = (float)pow(pla_hann(i / job->run, side) *
                                        pla_hann(i % job->run / job->shape.channels, side),
                                    0.25);
    return PLA_OK;
}

/* Whether the noise is too faint for floats to tell it from their own rounding. */
static bool is_noiseless(const denoiser *job, size_t count) {
    size_t coarse = 0;
    for (size_t i = 0; i < count; i++)
        coarse += job->options.sigma < FLT_EPSILON * fabsf(job->noisy[i]);
    return coarse > count / 2 || job->options.sigma < FLT_MIN;
}

static pla_status denoise(denoiser *job, float *clean, pla_error *error) {
    PLA_TRY(choose(job, error));
    size_t count = job->shape.height * job->shape.width * job->shape.channels;
    if (is_noiseless(job, count)) {
        memmove(clean, job->noisy, count * sizeof *clean);
        return PLA_OK;
    }
    PLA_TRY(allocate(job, error));
    PLA_TRY(learn(job, error));
    PLA_TRY(pla_coder_create(job->dictionary, &job->coding, &job->coder, error));
    return restore(job, clean, error);
}

/* A grey picture that was saved in colour has the same noise in each channel, which is not white.
 */
static bool is_grey_in_colour(const pla_dimensions *shape, const float *values) {
    bool grey = shape->channels == 3 && pla_check_picture(shape, values, 0, NULL) == PLA_OK;
    for (size_t i = 0; grey && i < shape->height * shape->width; i++)
        grey = values[3 * i] == values[3 * i + 1] && values[3 * i] == values[3 * i + 2];
    return grey;
}

static pla_status denoise_as_grey(denoiser *job, float *clean, pla_error *error) {
    size_t pixels = job->shape.height * job->shape.width;
    for (size_t i = 0; i < pixels; i++)
        clean[i] = job->noisy[3 * i];
    job->noisy = clean;
    job->shape.channels = 1;
    pla_status status = denoise(job, clean, error);
    for (size_t i = 3 * pixels; i-- > 0;)
        clean[i] = clean[i / 3];
    return status;
}

pla_status pla_denoise(const pla_dimensions *shape, const float *noisy,
                       const pla_denoise_options *options, float *clean, pla_denoising *done,
                       pla_error *error) {
    denoiser job = {
        .shape = *shape, .noisy = noisy, .options = options ? *options : (pla_denoise_options){0}};
    pla_status status = is_grey_in_colour(shape, noisy) ? denoise_as_grey(&job, clean, error)
                                                        : denoise(&job, clean, error);
    if (status == PLA_OK && done) {
        size_t patches = pla_axis_windows(job.down) * pla_axis_windows(job.across);
        *done = (pla_denoising){job.options.sigma, job.nonzeros / (double)patches,
                                job.options.patch, job.options.hop,
                                job.options.atoms, patches};
    }
    pla_coder_free(job.coder);
    pla_dictionary_free(job.dictionary);
    pla_learner_free(job.learner);
    pla_arena_free(&job.arena);
    return status;
}
