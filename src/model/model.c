#include "model/model.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "graph/init.h"

#define DEFAULT_NET "dense 256, relu, dense 256, relu"
#define DEFAULT_INIT "fan-in" /* small, as large first weights spoil feedback alignment */

pla_status pla_model_shape(pla_model *model, const char *net, const char *loss, pla_error *error) {
    size_t inputs = pla_transform_inputs(model->transform), outputs = pla_model_outputs(model);
    PLA_TRY(pla_find_loss(loss, &model->memory, &model->loss, error));
    if (model->loss->for_classes && pla_model_task(model) != PLA_TASK_CLASSES)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the loss %s is for classes, not for regression",
                        loss);
    if (inputs > PLA_MOST_UNITS || outputs > PLA_MOST_UNITS)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%zu inputs and %zu outputs: the most is %d of each",
                        inputs, outputs, PLA_MOST_UNITS);
    if (outputs == 2 && model->loss->answer == PLA_SIGMOID)
        outputs = 1; /* the second class's probability tells both */
    return pla_graph_parse(net, pla_flat_shape((int)inputs), pla_flat_shape((int)outputs),
                           &model->memory, &model->graph, error);
}

pla_status pla_model_check_room(const pla_model *model, int copies, pla_error *error) {
    double bytes = 0;
    for (int i = 0; i < model->graph.parameter_count; i++) {
        const pla_parameter_shape *shape = &model->graph.parameters[i].shape;
        bytes += (double)copies * shape->rows * (double)pla_stride(shape->columns) * sizeof(float);
    }
    if (bytes <= pla_machine_memory())
        return PLA_OK;
    return PLA_FAIL(error, PLA_ERROR_MEMORY,
                    "out of memory: this net is too large, as training it may take %.3g GB, and "
                    "the machine has %.3g",
                    bytes / 1e9, pla_machine_memory() / 1e9);
}

pla_status pla_model_allocate(pla_model *model, pla_error *error) {
    const pla_graph *graph = &model->graph;
    model->weights =
        pla_arena_array(&model->memory, (size_t)graph->parameter_count, sizeof(pla_view));
    if (!model->weights)
        return PLA_OUT_OF_MEMORY(error);
    for (int i = 0; i < graph->parameter_count; i++) {
        const pla_parameter *weight = &graph->parameters[i];
        size_t rows = (size_t)weight->shape.rows, columns = (size_t)weight->shape.columns;
        size_t stride = (size_t)pla_stride(weight->shape.columns);
        float *values = pla_arena_array(&model->memory, rows, stride * sizeof(float));
        if (!values)
            return PLA_FAIL(error, PLA_ERROR_MEMORY, "out of memory: %s is too large at %zu by %zu",
                            weight->name, rows, columns);
        model->weights[i] = (pla_view){weight->name, values, rows, columns, stride};
    }
    return PLA_OK;
}

static pla_status shape_by_default(pla_model *model, const char *net, pla_error *error) {
    if (pla_model_task(model) == PLA_TASK_REGRESSION)
        return pla_model_shape(model, net, "squared", error);
    /* Two classes share one unit, unless the net's last layer has two. */
    if (pla_model_outputs(model) == 2 &&
        pla_model_shape(model, net, "binary-cross-entropy", NULL) == PLA_OK)
        return PLA_OK;
    return pla_model_shape(model, net, "cross-entropy", error);
}

static pla_status build(pla_model *model, const pla_data *training,
                        const pla_model_options *options, pla_error *error) {
    const char *net = options->net ? options->net : DEFAULT_NET;
    pla_init init;
    PLA_TRY(pla_init_parse(options->init ? options->init : DEFAULT_INIT, &init, error));
    PLA_TRY(pla_transform_fit(training, options, &model->transform, error));
    PLA_TRY(options->loss ? pla_model_shape(model, net, options->loss, error)
                          : shape_by_default(model, net, error));
    PLA_TRY(pla_model_check_room(model, 2, error)); /* before the slow draw */
    PLA_TRY(pla_model_allocate(model, error));
    pla_init_weights(&model->graph, &init, options->seed, model->weights);
    return PLA_OK;
}

pla_status pla_model_create(const pla_data *training, const pla_model_options *options,
                            pla_model **model, pla_error *error) {
    *model = calloc(1, sizeof **model);
    if (!*model)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = build(*model, training, options ? options : &(pla_model_options){0}, error);
    if (status != PLA_OK) {
        pla_model_free(*model);
        *model = NULL;
    }
    return status;
}

void pla_model_free(pla_model *model) {
    if (!model)
        return;
    pla_transform_free(model->transform);
    json_decref(model->training);
    pla_checkpoint_clear(&model->checkpoint);
    pla_arena_free(&model->memory);
    free(model);
}

const char *pla_model_broken_tensor(const pla_model *model) {
    for (int i = 0; i < model->graph.parameter_count; i++) {
        const pla_view *weight = &model->weights[i];
        int broken = 0;
        for (size_t r = 0; r < weight->rows; r++)
            for (size_t c = 0; c < weight->columns; c++)
                broken |= !(fabsf(weight->values[r * weight->stride + c]) <= FLT_MAX);
        if (broken)
            return weight->name;
    }
    return NULL;
}

const pla_transform *pla_model_transform(const pla_model *model) {
    return model->transform;
}

pla_task pla_model_task(const pla_model *model) {
    return pla_transform_task(model->transform);
}

size_t pla_model_outputs(const pla_model *model) {
    return pla_transform_outputs(model->transform);
}

const char *pla_model_output_name(const pla_model *model, size_t output) {
    return output < pla_model_outputs(model) ? pla_transform_output_name(model->transform, output)
                                             : NULL;
}

bool pla_model_tensor(pla_model *model, size_t index, pla_view *view) {
    if (index >= (size_t)model->graph.parameter_count)
        return false;
    *view = model->weights[index];
    return true;
}
