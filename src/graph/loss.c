/* For a prediction a and a target t, summed over the outputs:
 *
 *   squared                ½ (t − a)²
 *   cross-entropy          −t ln softmax(a)
 *   binary-cross-entropy   −t ln σ(a) − (1 − t) ln (1 − σ(a)) */
#include "graph/loss.h"

#include "base/names.h"

static const pla_loss losses[] = {
    {"squared", false, false, PLA_COPY, PLA_SUBTRACT, PLA_SQUARED_LOSS},
    {"cross-entropy", true, true, PLA_EXP, PLA_EXP_ERROR, PLA_EXP_LOSS},
    {"binary-cross-entropy", false, true, PLA_SIGMOID, PLA_SIGMOID_ERROR, PLA_SIGMOID_LOSS},
};

pla_status pla_find_loss(const char *name, const pla_loss **loss, pla_error *error) {
    size_t index;
    PLA_TRY(PLA_FIND_NAME("loss", name, losses, &index, error));
    *loss = &losses[index];
    return PLA_OK;
}

static pla_tensor prepared(const pla_loss *loss, pla_program *program, pla_tensor prediction) {
    return loss->normalises ? pla_log_softmax(program, prediction) : prediction;
}

pla_tensor pla_loss_answer(const pla_loss *loss, pla_program *program, pla_tensor prediction) {
    return PLA_MAP(program, loss->answer, .in = {prepared(loss, program, prediction)});
}

pla_tensor pla_loss_error(const pla_loss *loss, pla_program *program, pla_tensor prediction,
                          pla_tensor target, bool tally) {
    prediction = prepared(loss, program, prediction);
    pla_tensor error = PLA_MAP(program, loss->error, .in = {target, prediction});
    if (tally)
        pla_tally(program, PLA_MAP(program, loss->value, .in = {target, prediction}));
    return error;
}
