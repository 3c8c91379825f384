/* The calls that look within each sample: through a window, along its time steps, or to rearrange
 * it. As elsewhere, PLA_NONE is a tensor of zeros. */
#ifndef PLA_PROGRAM_SAMPLES_H
#define PLA_PROGRAM_SAMPLES_H

#include "program/program.h"

/* unfold(x) weight, with a row for each place of the window. */
pla_tensor pla_convolve(pla_program *program, const pla_window *window, pla_tensor x,
                        pla_tensor weight);

/* fold(error × right), shaped like the window's picture. */
pla_tensor pla_convolve_back(pla_program *program, const pla_window *window, pla_product_form form,
                             pla_tensor error, pla_tensor right);

/* unfold(x)ᵀ error. */
pla_tensor pla_convolve_change(pla_program *program, const pla_window *window, pla_tensor x,
                               pla_tensor error);

/* PLA_POOL(program, window, PLA_POOL_SUM, .in = {x}, .by = {scale}); see pla_pooling. */
#define PLA_POOL(program, window, how, ...)                                                        \
    pla_emit_pool(program, window, (pla_call){.pooling = how, __VA_ARGS__})
pla_tensor pla_emit_pool(pla_program *program, const pla_window *window, pla_call call);

/* Gives scale × error to every tap or, if there are `winners`, to those. */
pla_tensor pla_unpool(pla_program *program, const pla_window *window, pla_tensor error,
                      pla_tensor winners, pla_tensor scale);

/* Each sample's numbers in their order; a single row of that width is repeated. */
pla_tensor pla_reshape(pla_program *program, pla_tensor x, int positions, int columns);

pla_tensor pla_take_columns(pla_program *program, pla_tensor x, int first, int count);
void pla_put_columns(pla_program *program, pla_tensor whole, int first, pla_tensor part);

/* A loop over the steps of sequences, which pla_end_repeat closes. Scans do not nest. */
typedef struct {
    pla_program *program;
    int steps;
    bool backwards;
} pla_scan;

pla_scan pla_start_scan(pla_program *program, int steps, bool backwards);

/* The running step of a sequence; and a new sequence that each round writes its step to. */
pla_tensor pla_take_step(const pla_scan *scan, pla_tensor sequence);
pla_tensor pla_put_step(const pla_scan *scan, pla_tensor step);

/* Step t is real if stride × t + reach is below the length of the input's sequence, which is
 * `length`, or if that is 0, the sample's own. */
typedef struct {
    int stride, reach, length;
} pla_clock;

/* 1 at the real steps, else 0. */
pla_tensor pla_real_steps(pla_program *program, pla_clock clock, int steps, int columns);

/* Uniform in [0, 1), and new at each step. `purpose`, from 1, tells the uses apart. */
pla_tensor pla_noise(pla_program *program, int purpose, int positions, int columns);

#endif
