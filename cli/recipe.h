/* What `plastica train` was asked to do: its options, read and checked. */
#ifndef CLI_RECIPE_H
#define CLI_RECIPE_H

#include "command.h"

typedef struct {
    const char *data_path, *target, *weight, *test_path, *test_target, *output_path;
    double validation; /* the share to hold out; NaN if not given */
    pla_model_options model;
    pla_train_options training;
    bool quiet, json;
    text_list settings;
    layer_list frozen;
    char *hidden_net; /* the net that --hidden stands for */
} recipe;

/* `asked` needs freeing whatever the status, and points into `line` and into itself. */
pla_status recipe_read(command_line *line, recipe *asked, pla_error *error);
void recipe_free(recipe *asked);

#endif
