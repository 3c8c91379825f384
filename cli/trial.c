#include "trial.h"

#include "failure.h"
#include "print.h"

pla_status data_read(const char *path, const pla_read_options *options, pla_data **data,
                     pla_error *error) {
    TRY(pla_data_read(path, options, data, error));
    if (pla_data_note(*data))
        print_line(stderr, "warning: %s: %s", path, pla_data_note(*data));
    return PLA_OK;
}

pla_status trial_data_read(const pla_model *model, const char *path, pla_read_options options,
                           pla_data **data, pla_error *error) {
    options.model = model;
    options.test_part = true;
    return data_read(path, &options, data, error);
}
