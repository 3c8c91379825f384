/* FISTA on a batch of signals, written as a step that any device can run. */
#ifndef PLA_SPARSE_FISTA_STEP_H
#define PLA_SPARSE_FISTA_STEP_H

#include "program/program.h"
#include "sparse/solver.h"

/* The sources: each signal, 1 for each entry that was observed (if any may be missing), and alpha.
 */
enum {
    PLA_FISTA_SIGNALS = PLA_SOURCE_INPUTS,
    PLA_FISTA_OBSERVED = PLA_SOURCE_TARGETS,
    PLA_FISTA_ALPHAS = PLA_SOURCE_WEIGHTS
};

/* The fed scalar: the loop ends when no more than so many signals are open. */
enum { PLA_FISTA_FED_LEFT };

/* The columns that follow each signal's code in the results. */
enum { PLA_FISTA_STEPS, PLA_FISTA_IS_OPEN, PLA_FISTA_COLUMNS };

/* The program refers to the problem's basis. */
pla_program pla_fista_step(const pla_problem *problem, int batch);

#endif
