/* For a prediction a and a target t, summed over the outputs:
 *
 *   squared                ½ (t − a)²
 *   cross-entropy          −t ln softmax(a)
 *   binary-cross-entropy   −t ln σ(a) − (1 − t) ln (1 − σ(a)) */
#include "graph/loss.h"

#include "base/names.h"

static const pla_loss losses[] = {
    {"squared", false, false, PLA_COPY, PLA_SUBTRACT, .value = PLA_SQUARED_LOSS},
    {"cross-entropy", true, true, PLA_EXP, PLA_EXP_ERROR, .value = PLA_EXP_LOSS},
    {"binary-cross-entropy", false, true, PLA_SIGMOID, PLA_SIGMOID_ERROR,
     .value = PLA_SIGMOID_LOSS},
};

static pla_status make_custom(const char *text, pla_arena *memory, const pla_loss **made,
                              pla_error *error) {
    pla_loss *loss = pla_arena_array(memory, 1, sizeof *loss);
    if (!loss)
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(pla_custom_parse(text, 2, memory, &loss->custom, error));
    if (!loss->custom.slope)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "a custom loss needs a slope: custom(VALUE; SLOPE)");
    loss->name = loss->custom.text;
    loss->answer = PLA_COPY;
    *made = loss;
    return PLA_OK;
}

pla_status pla_find_loss(const char *name, pla_arena *memory, const pla_loss **loss,
                         pla_error *error) {
    if (pla_is_custom(name))
        return make_custom(name, memory, loss, error);
    size_t index;
    PLA_TRY(PLA_FIND_NAME("loss", name, losses, &index, error));
    *loss = &losses[index];
    return PLA_OK;
}

pla_verdict pla_loss_judge(const pla_loss *loss, pla_program *program, pla_tensor prediction,
                           pla_tensor target) {
    if (loss->normalises)
        prediction = pla_log_softmax(program, prediction);
    pla_verdict verdict = {.answer = PLA_MAP(program, loss->answer, .in = {prediction})};
    if (loss->custom.value) {
        pla_tensor slope = PLA_COMPUTE(program, loss->custom.slope, prediction, target);
        verdict.error = pla_subtract(program, PLA_NONE, slope);
        verdict.value = PLA_COMPUTE(program, loss->custom.value, prediction, target);
    } else {
        verdict.error = PLA_MAP(program, loss->error, .in = {target, prediction});
        verdict.value = PLA_MAP(program, loss->value, .in = {target, prediction});
    }
    return verdict;
}
