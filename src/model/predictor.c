/* Running a model on a data set, for its answers or its score. */
#include "model/predictor.h"

#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "graph/pass.h"
#include "model/model.h"
#include "model/score.h"
#include "program/runner.h"

enum { CHUNK_BATCHES = 16 }; /* between two visits to the results */

/* A call takes the plan with the least of these batches that holds all its rows, or the last. */
static const int batches[] = {1, 16, 192};

typedef struct {
    pla_runner *runner; /* NULL until a call needs it */
    int batch;
    bool sparse, scores;
    float *results; /* [CHUNK_BATCHES × batch, units] */
} plan;

struct pla_predictor {
    const pla_model *model;
    const pla_device *device;
    int threads;
    plan plans[PLA_COUNT(batches)];
};

pla_status pla_predictor_create(const pla_model *model, const pla_predict_options *options,
                                pla_predictor **predictor, pla_error *error) {
    *predictor = NULL;
    pla_predict_options wanted = options ? *options : (pla_predict_options){0};
    const pla_device *device;
    PLA_TRY(pla_find_device(wanted.device, &device, error));
    if (wanted.threads < 0)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "threads must not be negative");
    *predictor = malloc(sizeof **predictor);
    if (!*predictor)
        return PLA_OUT_OF_MEMORY(error);
    **predictor = (pla_predictor){model, device, .threads = wanted.threads};
    return PLA_OK;
}

static void drop(plan *old) {
    pla_runner_free(old->runner);
    free(old->results);
}

void pla_predictor_free(pla_predictor *predictor) {
    for (size_t i = 0; predictor && i < PLA_COUNT(batches); i++)
        drop(&predictor->plans[i]);
    free(predictor);
}

static void write_calls(pla_net *net, const pla_loss *loss, bool scores, double density) {
    const pla_pass *pass = pla_pass_forward(net, pla_net_gather_input(net, density));
    if (!pass)
        return;
    pla_verdict verdict =
        pla_loss_judge(loss, net->program, pla_pass_output(pass), pla_net_gather_target(net));
    pla_scatter(net->program, verdict.answer);
    if (scores) /* else nothing reads the targets, and they are never gathered */
        pla_tally(net->program, pla_net_masked(net, net->graph->node_count - 1, verdict.value));
}

static pla_program write_program(const pla_model *model, const plan *wanted, double density) {
    pla_program program = pla_program_start(wanted->batch);
    pla_arena memory = {0};
    pla_net net;
    if (pla_net_start(&net, &program, &model->graph, model->weights, (pla_net_mode){0}, &memory))
        write_calls(&net, model->loss, wanted->scores, density);
    pla_arena_free(&memory);
    return program;
}

static pla_status choose_plan(pla_predictor *predictor, const pla_examples *examples, bool scores,
                              const plan **chosen, pla_error *error) {
    size_t i = 0;
    while (i + 1 < PLA_COUNT(batches) && (size_t)batches[i] < examples->count)
        i++;
    plan *own = &predictor->plans[i];
    *chosen = own;
    bool sparse = batches[i] > 1 && examples->density < PLA_SPARSE; /* one row always skips zeros */
    if (own->runner && own->sparse == sparse && own->scores == scores)
        return PLA_OK;
    drop(own);
    size_t row_bytes = (size_t)pla_model_units(predictor->model) * sizeof(float);
    *own = (plan){NULL, batches[i], sparse, scores,
                  calloc((size_t)CHUNK_BATCHES * (size_t)batches[i], row_bytes)};
    if (!own->results)
        return PLA_OUT_OF_MEMORY(error);
    pla_program program = write_program(predictor->model, own, examples->density);
    return pla_runner_create(predictor->device, &program, predictor->threads, &own->runner, error);
}

/* From the network's units to the user's. False if the network overflowed. */
static bool interpret(const pla_model *model, const float *units, double *outputs) {
    size_t count = pla_model_outputs(model);
    if ((size_t)pla_model_units(model) < count) {
        outputs[0] = 1 - (double)units[0];
        outputs[1] = units[0];
        return isfinite(units[0]);
    }
    bool finite = true, regression = pla_model_task(model) == PLA_TASK_REGRESSION;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = regression ? pla_transform_restore(model->transform, i, units[i]) : units[i];
        finite = finite && isfinite(outputs[i]);
    }
    return finite;
}

/* Where the rows' outputs go: each to its own place in `outputs`, or all to its start and from
 * there into `scorer`. */
typedef struct {
    double *outputs;
    pla_scorer *scorer;
} destination;

static pla_status run(pla_predictor *predictor, const pla_examples *examples, destination to,
                      pla_error *error) {
    const pla_model *model = predictor->model;
    size_t units = (size_t)pla_model_units(model), step = to.scorer ? 0 : pla_model_outputs(model);
    const plan *chosen;
    PLA_TRY(choose_plan(predictor, examples, to.scorer != NULL, &chosen, error));
    pla_runner *runner = chosen->runner;
    PLA_TRY(runner->load(
        runner, (pla_source[PLA_SOURCE_COUNT]){examples->inputs, examples->targets}, error));
    size_t chunk = (size_t)CHUNK_BATCHES * (size_t)chosen->batch;
    for (size_t done = 0; done < examples->count; done += chunk) {
        size_t left = examples->count - done;
        pla_feed feed = {examples->rows + done, left < chunk ? left : chunk,
                         .results = chosen->results, .result_columns = units};
        double loss;
        PLA_TRY(runner->run(runner, &feed, &loss, error));
        for (size_t i = 0; i < feed.count; i++, to.outputs += step) {
            if (!interpret(model, feed.results + i * units, to.outputs))
                return PLA_FAIL(error, PLA_ERROR_DATA,
                                "row %zu: its values are so large that the network overflows",
                                done + i + 1);
            if (to.scorer)
                pla_scorer_add(to.scorer, feed.rows[i], to.outputs);
        }
        if (to.scorer)
            to.scorer->loss += loss;
    }
    return PLA_OK;
}

pla_status pla_predict(pla_predictor *predictor, const pla_data *data, double *outputs,
                       pla_remarks *remarks, pla_error *error) {
    pla_examples examples;
    PLA_TRY(pla_transform_apply(predictor->model->transform, data, false, &examples, error));
    pla_status status = examples.count
                            ? run(predictor, &examples, (destination){.outputs = outputs}, error)
                            : PLA_OK;
    if (remarks)
        *remarks = examples.remarks;
    pla_examples_free(&examples);
    return status;
}

pla_status pla_predict_array(pla_predictor *predictor, const pla_array *inputs, double *outputs,
                             pla_error *error) {
    pla_data *data;
    PLA_TRY(pla_data_from_arrays(inputs, NULL, &data, error));
    pla_status status = pla_predict(predictor, data, outputs, NULL, error);
    pla_data_free(data);
    return status;
}

pla_status pla_evaluate_examples(pla_predictor *predictor, const pla_examples *examples,
                                 pla_score *score, pla_error *error) {
    if (examples->count == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "no row has a target to be scored against");
    pla_arena memory = {0};
    pla_scorer scorer;
    double *outputs = pla_arena_array(&memory, pla_model_outputs(predictor->model), sizeof(double));
    pla_status status =
        outputs && pla_scorer_start(&scorer, predictor->model->transform, examples, &memory)
            ? run(predictor, examples, (destination){outputs, &scorer}, error)
            : PLA_OUT_OF_MEMORY(error);
    if (status == PLA_OK)
        *score = pla_scorer_result(&scorer);
    pla_arena_free(&memory);
    return status;
}

pla_status pla_evaluate(pla_predictor *predictor, const pla_data *data, pla_score *score,
                        pla_error *error) {
    pla_examples examples;
    PLA_TRY(pla_transform_apply(predictor->model->transform, data, true, &examples, error));
    pla_status status = pla_evaluate_examples(predictor, &examples, score, error);
    pla_examples_free(&examples);
    return status;
}
