/* Data that a finished model is tried on. */
#ifndef CLI_TRIAL_H
#define CLI_TRIAL_H

#include <plastica.h>

/* Reads `path` as the model's training data was read; of an IDX folder, the test files. `target`
 * may be NULL. */
static inline pla_status trial_data_read(const pla_model *model, const char *path,
                                         const char *target, pla_data **data, pla_error *error) {
    pla_read_options options = {.target = target, .model = model, .test_part = true};
    return pla_data_read(path, &options, data, error);
}

#endif
