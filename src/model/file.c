/* Saving and loading a model: what its safetensors metadata holds (docs/model-file.md). */
#include <errno.h>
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

/* What a file holds: the weights, and then any tensors of a checkpoint. */
typedef struct {
    const pla_model *model;
    json_t *place; /* the checkpoint's, or NULL */
    pla_parameter *names;
    pla_view *views;
    int count;
    pla_arena memory;
} contents;

static pla_status list_tensors(contents *all, const pla_checkpoint *checkpoint, pla_error *error) {
    const pla_model *model = all->model;
    size_t weights = (size_t)model->graph.parameter_count, count = weights + checkpoint->count;
    all->names = pla_arena_array(&all->memory, count, sizeof *all->names);
    all->views = pla_arena_array(&all->memory, count, sizeof *all->views);
    if (!all->names || !all->views)
        return PLA_OUT_OF_MEMORY(error);
    all->place = checkpoint->place;
    all->count = (int)count;
    memcpy(all->names, model->graph.parameters, weights * sizeof *all->names);
    if (model->weights)
        memcpy(all->views, model->weights, weights * sizeof *all->views);
    for (size_t i = weights; i < count; i++) {
        pla_view view = all->views[i] = checkpoint->tensors[i - weights];
        all->names[i] = (pla_parameter){
            .name = view.name, .shape = {.rows = (int)view.rows, .columns = (int)view.columns}};
    }
    return PLA_OK;
}

static bool write_model(FILE *file, const void *context) {
    const contents *all = context;
    const pla_model *model = all->model;
    json_t *transform = pla_transform_to_json(model->transform);
    json_t *metadata =
        json_pack("{s:s, s:o, s:s, s:s, s:o, s:o}", "format", FORMAT, "format_version",
                  json_sprintf("%d", PLA_FORMAT_VERSION), "net", model->graph.text, "loss",
                  model->loss->name, "transform", as_text(transform), "training",
                  as_text(model->training ? model->training : json_null()));
    json_decref(transform);
    errno = ENOMEM;
    bool written =
        (!all->place || json_object_set_new(metadata, "checkpoint", as_text(all->place)) == 0) &&
        pla_safetensors_write(file, metadata, (pla_parameter_list){all->names, all->count},
                              all->views);
    json_decref(metadata);
    return written;
}

static pla_status save(const pla_model *model, const pla_checkpoint *checkpoint, const char *path,
                       pla_error *error) {
    const char *broken = pla_model_broken_tensor(model);
    if (broken)
        return PLA_FAIL(error, PLA_ERROR_DIVERGED, "%s: not saved, as %s is not finite", path,
                        broken);
    contents all = {.model = model};
    pla_status status = list_tensors(&all, checkpoint, error);
    if (status == PLA_OK)
        status = pla_write_file(path, write_model, &all, error);
    pla_arena_free(&all.memory);
    return status;
}

pla_status pla_model_save(const pla_model *model, const char *path, pla_error *error) {
    return save(model, &(pla_checkpoint){0}, path, error);
}

pla_status pla_model_save_with_checkpoint(const pla_model *model, const char *path,
                                          pla_error *error) {
    return save(model, &model->checkpoint, path, error);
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

/* A side that is not a fair one is taken as 1, so that the check of the file refuses it. */
static size_t side_of(const json_t *entry, size_t axis) {
    json_int_t side = json_integer_value(json_array_get(json_object_get(entry, "shape"), axis));
    return side >= 1 && side <= PLA_MOST_UNITS ? (size_t)side : 1;
}

/* Its tensors get their names and shapes, but no values yet. */
static pla_status outline_checkpoint(const pla_safetensors *stored, pla_checkpoint *checkpoint,
                                     pla_error *error) {
    if (json_object_get(stored->metadata, "checkpoint"))
        PLA_TRY(read_json(stored, "checkpoint", &checkpoint->place, error));
    if (!checkpoint->place)
        return PLA_OK;
    checkpoint->tensors =
        pla_arena_array(&checkpoint->memory, json_object_size(stored->header), sizeof(pla_view));
    if (!checkpoint->tensors)
        return PLA_OUT_OF_MEMORY(error);
    const char *name;
    json_t *entry;
    json_object_foreach(stored->header, name, entry) {
        if (strncmp(name, PLA_CHECKPOINT_PREFIX, strlen(PLA_CHECKPOINT_PREFIX)) != 0)
            continue;
        pla_view view = {pla_arena_print(&checkpoint->memory, "%s", name), NULL, side_of(entry, 0),
                         side_of(entry, 1), side_of(entry, 1)};
        if (!view.name)
            return PLA_OUT_OF_MEMORY(error);
        checkpoint->tensors[checkpoint->count++] = view;
    }
    return PLA_OK;
}

static pla_status check_tensors(const pla_safetensors *stored, const pla_model *model,
                                pla_error *error) {
    contents all = {.model = model};
    pla_status status = list_tensors(&all, &model->checkpoint, error);
    if (status == PLA_OK)
        status = pla_safetensors_check(stored, (pla_parameter_list){all.names, all.count}, error);
    pla_arena_free(&all.memory);
    return status;
}

static pla_status read_checkpoint(const pla_safetensors *stored, pla_checkpoint *checkpoint,
                                  pla_error *error) {
    for (size_t i = 0; i < checkpoint->count; i++) {
        pla_view *view = &checkpoint->tensors[i];
        view->values =
            pla_arena_array(&checkpoint->memory, view->rows, view->columns * sizeof(float));
        if (!view->values)
            return PLA_OUT_OF_MEMORY(error);
        PLA_TRY(pla_safetensors_read(stored, view, error));
    }
    return PLA_OK;
}

static pla_status read_model(const pla_safetensors *stored, pla_model *model, pla_error *error) {
    const char *net, *loss;
    PLA_TRY(check_format(stored, error));
    PLA_TRY(read_text(stored, "net", &net, error));
    PLA_TRY(read_text(stored, "loss", &loss, error));
    PLA_TRY(read_json(stored, "training", &model->training, error));
    PLA_TRY(read_transform(stored, model, error));
    PLA_TRY(pla_model_shape(model, net, loss, error));
    PLA_TRY(outline_checkpoint(stored, &model->checkpoint, error));
    PLA_TRY(check_tensors(stored, model, error));
    PLA_TRY(pla_model_allocate(model, error));
    for (int i = 0; i < model->graph.parameter_count; i++)
        PLA_TRY(pla_safetensors_read(stored, &model->weights[i], error));
    PLA_TRY(read_checkpoint(stored, &model->checkpoint, error));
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
