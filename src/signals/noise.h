/* White Gaussian noise in a picture. */
#ifndef PLA_SIGNALS_NOISE_H
#define PLA_SIGNALS_NOISE_H

#include "plastica.h"

/* Refuses a picture that is empty, has neither 1 nor 3 channels, or holds NaN or an infinity. */
pla_status pla_check_picture(const pla_dimensions *shape, const float *values, double white,
                             pla_error *error);

/* Noise that is clipped to [0, white] draws the mean of dark and of bright values towards grey.
 * This replaces each of `values`, taken for such a mean, by the value that has it (Foi 2009). */
void pla_undo_clipping(float *values, size_t count, double sigma, double white);

#endif
