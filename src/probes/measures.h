/* The arithmetic of the probes. Sums are in double precision, as errors may be too small to square.
 */
#ifndef PLA_PROBES_MEASURES_H
#define PLA_PROBES_MEASURES_H

#include "base/arena.h"
#include "plastica.h"

/* All zero, with rows padded as kernels want them. False if memory ran out. */
bool pla_make_view(pla_view *view, size_t rows, size_t columns, pla_arena *memory);

/* Σ a b, Σ a² and Σ b², over any number of pairs of tensors. A zeroed struct has none. */
typedef struct {
    double product, own, other;
} pla_overlap;

/* Each adds nothing if a tensor has no values, or if the shapes do not fit. */
void pla_overlap_add(pla_overlap *sums, const pla_view *a, const pla_view *b);
void pla_overlap_add_transposed(pla_overlap *sums, const pla_view *feedback,
                                const pla_view *weight);

/* Adds the pair e B and e Wᵀ. The views must be laid out as by pla_make_view. */
pla_status pla_overlap_add_sent_back(pla_overlap *sums, const pla_view *layers_error,
                                     const pla_view *feedback, const pla_view *weight,
                                     pla_arena *memory, pla_error *error);

/* In degrees, from the signed cosine; NaN if either side is zero. */
double pla_overlap_angle(pla_overlap sums);

/* The first side's length over the second's; not finite if the second is zero. */
double pla_overlap_ratio(pla_overlap sums);

typedef struct {
    double dead, saturated;
} pla_idle_shares;

/* A unit is a column. It is dead if it is flat and low on every row; and otherwise saturated if it
 * is flat on nine rows in ten, and high on one of those. Rows count where `real` is not 0. */
pla_idle_shares pla_idle_units(const pla_view *real, const pla_view *activity,
                               const pla_view *slope);

#endif
