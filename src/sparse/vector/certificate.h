/* The duality gap from float32 sums, and how far rounding may have moved it.
 *
 * With r = x − zD, c = D r − l2 z and s = alpha / max(alpha, ‖c‖∞), s r is a feasible dual point:
 *
 *     gap = ½ (1 − s)² (‖r‖² + l2 ‖z‖²) + alpha ‖z‖₁ − s z·c. */
#ifndef PLA_SPARSE_VECTOR_CERTIFICATE_H
#define PLA_SPARSE_VECTOR_CERTIFICATE_H

#include <float.h>

#include "sparse/vector/lanes.h"

typedef struct {
    float with_signal;   /* z·b, where b = D x */
    float with_residual; /* z·c */
    float size;          /* ‖z‖₁ */
    float power;         /* Σ z_j² ‖d_j‖² */
    float excess;        /* max(0, ‖c‖∞ − alpha) */
} code_sums;

/* The rounding error of a correlation, for each unit of the signal's norm. Sums of `length` terms
 * err like a random walk, and this is several deviations of it. */
PLA_INLINE float rounding_of(const pla_basis *basis) {
    return FLT_EPSILON * (1 + sqrtf((float)basis->length) / 4) * basis->largest_norm;
}

/* No correlation comes near this, and products with it stay finite. */
PLA_INLINE float alpha_of(const pla_signal *signal) {
    return signal->alpha < 0x1p60 ? (float)signal->alpha : 0x1p60f;
}

/* Sets the report's gap and objective. Returns the doubt: the true gap is within that of it. */
PLA_INLINE float certify(const code_sums *sums, float rounding, pla_signal *signal) {
    float alpha = alpha_of(signal), penalty = alpha * sums->size;
    float squares = signal->energy - sums->with_signal - sums->with_residual;
    squares = squares > 0 ? squares : 0;
    float objective = squares / 2 + penalty;
    float shortfall = sums->excess / (alpha + sums->excess + FLT_MIN); /* 1 − s */
    float gap =
        shortfall * shortfall * squares / 2 + penalty - (1 - shortfall) * sums->with_residual;
    float error = rounding * sqrtf(signal->energy + sums->power),
          unsure = error / (alpha + FLT_MIN);
    float per_objective = 1 / (objective + FLT_MIN);
    signal->report.gap = gap < 0 ? 0 : gap * per_objective;
    signal->report.objective = objective;
    return 2 * error * sums->size * per_objective + unsure * (unsure + 2 * shortfall);
}

#endif
