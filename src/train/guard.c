#include "train/guard.h"

#include <math.h>

#include "base/status.h"
#include "model/predictor.h"

#define BLOWN_UP 1e4 /* times the yardstick */
enum { TRIAL_ROWS = 8 };

static pla_status mean_loss(const pla_guard *guard, const pla_model *model, const uint32_t *rows,
                            size_t count, double *loss, pla_error *error) {
    const pla_examples *all = guard->examples;
    pla_examples some = {all->inputs, all->targets, rows, count, .density = all->density};
    pla_predictor *predictor;
    PLA_TRY(pla_predictor_create(model, &(pla_predict_options){.threads = 1}, &predictor, error));
    pla_score score = {.loss = INFINITY};
    pla_status status = pla_evaluate_examples(predictor, &some, &score, error);
    pla_predictor_free(predictor);
    pla_examples_free(&some);
    *loss = score.loss;
    return status == PLA_ERROR_DATA ? PLA_OK : status; /* an overflow is an infinite loss */
}

pla_status pla_guard_check_loss(pla_guard *guard, double loss, const uint32_t *rows, size_t count,
                                pla_error *error) {
    if (!isfinite(loss))
        return PLA_ERROR_DIVERGED;
    if (loss <= BLOWN_UP * guard->yardstick)
        return PLA_OK;
    double untrained;
    PLA_TRY(mean_loss(guard, &guard->first, rows, count, &untrained, error));
    guard->yardstick = fmax(guard->yardstick, untrained);
    return loss <= BLOWN_UP * guard->yardstick ? PLA_OK : PLA_ERROR_DIVERGED;
}

pla_status pla_guard_check_model(pla_guard *guard, const pla_model *model, pla_error *error) {
    if (pla_model_broken_tensor(model))
        return PLA_ERROR_DIVERGED;
    const uint32_t *rows = guard->examples->rows;
    size_t count = guard->examples->count < TRIAL_ROWS ? guard->examples->count : TRIAL_ROWS;
    double loss;
    PLA_TRY(mean_loss(guard, model, rows, count, &loss, error));
    return pla_guard_check_loss(guard, loss, rows, count, error);
}
