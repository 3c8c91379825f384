/* Cutting long sequences into the windows of truncated unrolling. */
#ifndef PLA_DATA_WINDOWS_H
#define PLA_DATA_WINDOWS_H

#include "data/feature.h"

/* A text as examples: parallel streams, each a run of consecutive windows. */
pla_status pla_cut_text(const pla_transform *transform, const pla_data *text,
                        const pla_apply_options *options, pla_examples *examples, pla_error *error);

/* Makes each example, which has targets at each step, `examples->windows` examples of `steps`. */
pla_status pla_cut_windows(pla_examples *examples, size_t steps, pla_error *error);

#endif
