/* Running a model on a sequence that arrives one step at a time. A recurrent net carries its state,
 * and a net of causal convolutions reads a window of the last inputs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "model/forward.h"

struct pla_stepper {
    const pla_model *model;
    pla_runner *runner;
    pla_source sources[PLA_SOURCE_COUNT];
    size_t window, step_bytes;
    char *inputs; /* [window + 1, step_bytes]: the last steps, oldest first; then room for a new one
                   */
    float length; /* of those that the window holds */
    float *results; /* [window, units], or [1, units] */
    pla_remarks remarks;
    pla_arena memory;
};

static pla_status check_net(const pla_model *model, pla_error *error) {
    const pla_graph *graph = &model->graph;
    if (graph->nodes->shape.kind != PLA_SEQUENCE)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "only a model of sequences can take single steps");
    if (graph->looks_ahead)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "this net cannot take single steps, as it looks at later ones: use "
                        "recurrent layers, or convolutions with pad=causal, and no pooling");
    if (graph->recurrent && graph->reach > 0)
        return PLA_FAIL(
            error, PLA_ERROR_OPTION,
            "a net with both recurrent layers and convolutions cannot take single steps");
    return PLA_OK;
}

static pla_status prepare(pla_stepper *stepper, pla_error *error) {
    const pla_model *model = stepper->model;
    PLA_TRY(check_net(model, error));
    pla_shape shape = model->graph.nodes->shape;
    shape.width = model->graph.reach + 1;
    shape.ragged = shape.width > 1;
    size_t window = stepper->window = (size_t)shape.width, channels = (size_t)shape.channels;
    stepper->step_bytes = shape.symbols ? sizeof(int32_t) : channels * sizeof(float);
    stepper->inputs = pla_arena_array(&stepper->memory, window + 1, stepper->step_bytes);
    stepper->results =
        pla_arena_array(&stepper->memory, window, (size_t)pla_model_units(model) * sizeof(float));
    if (!stepper->inputs || !stepper->results)
        return PLA_OUT_OF_MEMORY(error);
    stepper->sources[PLA_SOURCE_INPUTS] =
        shape.symbols
            ? (pla_source){PLA_SOURCE_LABELS, stepper->inputs, 1, channels, .steps = window}
            : (pla_source){PLA_SOURCE_FLOATS, stepper->inputs, 1, .columns = window * channels};
    stepper->sources[PLA_SOURCE_LENGTHS] =
        (pla_source){PLA_SOURCE_FLOATS, &stepper->length, 1, .columns = 1};
    const pla_device *processor;
    PLA_TRY(pla_find_device(NULL, &processor, error));
    pla_forward wanted = {shape, 1, model->graph.recurrent,
                          .density = shape.symbols ? 1. / shape.channels : 1};
    return pla_plan_forward(model, &wanted, processor, 1, &stepper->runner, error);
}

pla_status pla_stepper_create(const pla_model *model, pla_stepper **stepper, pla_error *error) {
    *stepper = calloc(1, sizeof **stepper);
    if (!*stepper)
        return PLA_OUT_OF_MEMORY(error);
    (*stepper)->model = model;
    pla_status status = prepare(*stepper, error);
    if (status != PLA_OK) {
        pla_stepper_free(*stepper);
        *stepper = NULL;
    }
    return status;
}

/* A refused input leaves the window as it was. */
static pla_status take_in(pla_stepper *stepper, const double *inputs, pla_error *error) {
    size_t held = (size_t)stepper->length, bytes = stepper->step_bytes;
    char *next = memset(stepper->inputs + held * bytes, 0, bytes);
    PLA_TRY(pla_transform_step(stepper->model->transform, inputs, next, &stepper->remarks, error));
    if (held == stepper->window)
        memmove(stepper->inputs, stepper->inputs + bytes, held * bytes);
    else
        stepper->length++;
    return PLA_OK;
}

pla_status pla_stepper_step(pla_stepper *stepper, const double *inputs, double *outputs,
                            pla_error *error) {
    const pla_model *model = stepper->model;
    pla_runner *runner = stepper->runner;
    float scalars[PLA_FED_SCALARS] = {[PLA_FED_CARRY] = stepper->length > 0};
    if (stepper->length == 0)
        PLA_TRY(runner->load(runner, stepper->sources, error));
    PLA_TRY(take_in(stepper, inputs, error));
    size_t units = (size_t)pla_model_units(model);
    bool each_step = pla_model_predicts_steps(model);
    pla_feed feed = {&(uint32_t){0}, 1, scalars, stepper->results,
                     (each_step ? stepper->window : 1) * units};
    PLA_TRY(runner->run(runner, &feed, &(double){0}, error));
    size_t newest = each_step ? (size_t)stepper->length - 1 : 0;
    if (pla_interpret(model, stepper->results + newest * units, outputs))
        return PLA_OK;
    return PLA_FAIL(error, PLA_ERROR_DATA, "the values are so large that the network overflows");
}

void pla_stepper_reset(pla_stepper *stepper) {
    stepper->length = 0;
}

const pla_remarks *pla_stepper_remarks(const pla_stepper *stepper) {
    return &stepper->remarks;
}

void pla_stepper_free(pla_stepper *stepper) {
    if (!stepper)
        return;
    pla_runner_free(stepper->runner);
    pla_arena_free(&stepper->memory);
    free(stepper);
}
