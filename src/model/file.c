/* Saving and loading a model: what its safetensors metadata holds (docs/model-file.md). */
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "base/status.h"
#include "model/model.h"
#include "model/safetensors.h"

#define FORMAT "plastica"

/* Metadata values are strings, so a JSON value goes in as its text. */
static json_t *as_text(const json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    json_t *string = json_string(text);
    free(text);
    return string;
}

static pla_parameter_list parameters_of(const pla_model *model) {
    return (pla_parameter_list){model->graph.parameters, model->graph.parameter_count};
}

static bool write_model(FILE *file, const void *context) {
    const pla_model *model = context;
    json_t *transform = pla_transform_to_json(model->transform);
    json_t *metadata =
        json_pack("{s:s, s:o, s:s, s:s, s:o, s:o}", "format", FORMAT, "format_version",
                  json_sprintf("%d", PLA_FORMAT_VERSION), "net", model->graph.text, "loss",
                  model->loss->name, "transform", as_text(transform), "training",
                  as_text(model->training ? model->training : json_null()));
    json_decref(transform);
    bool written = pla_safetensors_write(file, metadata, parameters_of(model), model->weights);
    json_decref(metadata);
    return written;
}

pla_status pla_model_save(const pla_model *model, const char *path, pla_error *error) {
    const char *broken = pla_model_broken_tensor(model);
    if (broken)
        return PLA_FAIL(error, PLA_ERROR_DIVERGED, "%s: not saved, as %s is not finite", path,
                        broken);
    return pla_write_file(path, write_model, model, error);
}

static pla_status read_text(const pla_safetensors *stored, const char *key, const char **text,
                            pla_error *error) {
    *text = json_string_value(json_object_get(stored->metadata, key));
    return *text ? PLA_OK : PLA_FAIL(error, PLA_ERROR_DATA, "the metadata has no '%s'", key);
}

static pla_status read_json(const pla_safetensors *stored, const char *key, json_t **value,
                            pla_error *error) {
    const char *text;
    PLA_TRY(read_text(stored, key, &text, error));
    *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_null(*value))
        *value = NULL;
    else if (!json_is_object(*value))
        return PLA_FAIL(error, PLA_ERROR_DATA, "the metadata's '%s' is damaged", key);
    return PLA_OK;
}

static pla_status check_format(const pla_safetensors *stored, pla_error *error) {
    const char *text;
    double version;
    if (read_text(stored, "format", &text, NULL) != PLA_OK || strcmp(text, FORMAT) != 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "a safetensors file, but not a Plastica model");
    PLA_TRY(read_text(stored, "format_version", &text, error));
    if (!pla_parse_number(text, '.', &version) || version < 1)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the format version '%s' is damaged", text);
    if (version > PLA_FORMAT_VERSION)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "format version %s is newer than this Plastica, which reads up to %d", text,
                        PLA_FORMAT_VERSION);
    return PLA_OK;
}

static pla_status read_transform(const pla_safetensors *stored, pla_model *model,
                                 pla_error *error) {
    json_t *transform = NULL;
    pla_status status = read_json(stored, "transform", &transform, error);
    if (status == PLA_OK)
        status = pla_transform_from_json(transform, &model->transform, error);
    json_decref(transform);
    return status;
}

static pla_status read_model(const pla_safetensors *stored, pla_model *model, pla_error *error) {
    const char *net, *loss;
    PLA_TRY(check_format(stored, error));
    PLA_TRY(read_text(stored, "net", &net, error));
    PLA_TRY(read_text(stored, "loss", &loss, error));
    PLA_TRY(read_json(stored, "training", &model->training, error));
    PLA_TRY(read_transform(stored, model, error));
    PLA_TRY(pla_model_shape(model, net, loss, error));
    PLA_TRY(pla_safetensors_check(stored, parameters_of(model), error));
    PLA_TRY(pla_model_allocate(model, error));
    for (int i = 0; i < model->graph.parameter_count; i++)
        PLA_TRY(pla_safetensors_read(stored, &model->weights[i], error));
    const char *broken = pla_model_broken_tensor(model);
    return broken ? PLA_FAIL(error, PLA_ERROR_DATA, "the file is damaged: %s is not finite", broken)
                  : PLA_OK;
}

pla_status pla_model_load(const char *path, pla_model **model, pla_error *error) {
    *model = calloc(1, sizeof **model);
    if (!*model)
        return PLA_OUT_OF_MEMORY(error);
    pla_safetensors stored;
    pla_error cause;
    pla_status status = pla_safetensors_open(path, &stored, &cause);
    if (status == PLA_OK)
        status = read_model(&stored, *model, &cause);
    pla_safetensors_close(&stored);
    if (status == PLA_OK)
        return PLA_OK;
    pla_model_free(*model);
    *model = NULL;
    /* A bad net or loss is the file's fault here, not the caller's. */
    status = status == PLA_ERROR_OPTION ? PLA_ERROR_DATA : status;
    return PLA_FAIL(error, status, "%s: %s", path, cause.message);
}
