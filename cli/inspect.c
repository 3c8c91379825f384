/* plastica inspect: what a saved model holds. */
#include "command.h"
#include "description.h"
#include "failure.h"
#include "print.h"

static void print_layers(const json_t *description) {
    const json_t *layers = json_object_get(description, "layers");
    printf("\n%-11s %-11s %8s %12s\n", "layer", "op", "width", "parameters");
    printf("%-11s %-11s %8zu\n", "input", "", count_at(description, "input_width"));
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        print_line(stdout, "%-11s %-11s %8zu %12zu", text_at(layer, "name"), text_at(layer, "op"),
                   count_at(layer, "width"), count_at(layer, "parameters"));
    }
}

static void print_setting(const char *key, const json_t *value) {
    if (json_is_string(value))
        print_line(stdout, "%-11s %s", key, json_string_value(value));
    else if (json_is_number(value))
        print_line(stdout, "%-11s %.15g", key, json_number_value(value));
}

/* The members of `training`, with the rule's own settings in their place among them. */
static void print_training(json_t *training) {
    const char *key, *rule_key;
    json_t *value, *rule_value;
    printf("\n%s", json_is_object(training) ? "" : "not trained\n");
    json_object_foreach(training, key, value) {
        print_setting(key, value);
        json_object_foreach(value, rule_key, rule_value) print_setting(rule_key, rule_value);
    }
}

static pla_status describe_file(const char *path, json_t **description, pla_error *error) {
    pla_model *model;
    TRY(pla_model_load(path, &model, error));
    pla_status status = description_of(model, description, error);
    pla_model_free(model);
    return status;
}

static pla_status run(command_line *line, pla_error *error) {
    bool json = false;
    const option options[] = {JSON_OPTION(&json), {0}};
    TRY(command_line_read(line, options, error));
    json_t *description;
    TRY(describe_file(line->operands[0], &description, error));
    if (json)
        return print_json(description, error);
    description_print(stdout, description, false);
    print_layers(description);
    print_training(json_object_get(description, "training"));
    json_decref(description);
    return PLA_OK;
}

const command inspect_command = {
    .name = "inspect",
    .summary = "Show a model's columns, its layers and how it was trained",
    .example = "plastica inspect penguins.safetensors",
    .operands = {"MODEL"},
    .run = run,
};
