/* Rewrites a program so that products are bare, totals are of one row, short loops are written out
 * and the step counts itself. Fusion then works across a loop's rounds, too. */
#include <stdlib.h>

#include "base/status.h"
#include "program/cuda/plan.h"

enum { MOST_UNROLLED_CALLS = 4096 };

static void lower_product(pla_program *program, const pla_call *call) {
    pla_tensor bare = pla_product(program, call->form, call->in[0], call->in[1], PLA_NONE);
    PLA_MAP(program, call->in[2] ? PLA_MIX : PLA_SCALE, .out = call->out, .in = {bare, call->in[2]},
            .by = {call->by[0], call->by[1]});
}

/* Many blocks add up the columns, which leaves little for the one warp that finishes. */
static void lower_total(pla_program *program, pla_call call) {
    call.in[0] = pla_product(program, PLA_LEFT_TRANSPOSED, PLA_ONE, call.in[0], PLA_NONE);
    pla_emit(program, call, 0, 0);
}

static void close_loop(pla_program *program) {
    pla_end_repeat(program);
    if (program->out_of_memory)
        return;
    int end = program->call_count - 1, start = pla_other_mark(program, end);
    int length = end - start - 1, times = program->calls[start].times;
    if ((double)length * times > MOST_UNROLLED_CALLS)
        return;
    program->calls[start].kind = PLA_CALL_REMOVED;
    program->call_count--;
    for (int i = 0; i < length * (times - 1); i++)
        pla_emit(program, program->calls[start + 1 + i % length], 0, 0);
}

static pla_status refuse(const char *name, pla_error *error) {
    return PLA_FAIL(error, PLA_ERROR_OPTION, "cuda cannot run this step: it has no kernel for %s",
                    name);
}

/* No default: the compiler points here when a kind is added. */
static pla_status lower_call(pla_program *program, const pla_call *call, pla_error *error) {
    switch (call->kind) {
    case PLA_CALL_REMOVED:
    case PLA_CALL_GATHER:
    case PLA_CALL_SCATTER:
    case PLA_CALL_MAP:
    case PLA_CALL_LOG_SOFTMAX:
    case PLA_CALL_TALLY:
    case PLA_CALL_REPEAT:
        pla_emit(program, *call, 0, 0);
        return PLA_OK;
    case PLA_CALL_PRODUCT:
        if (call->windowing)
            return refuse("a convolution", error);
        lower_product(program, call);
        return PLA_OK;
    case PLA_CALL_TOTAL:
        lower_total(program, *call);
        return PLA_OK;
    case PLA_CALL_END:
        close_loop(program);
        return PLA_OK;
    case PLA_CALL_BACK:
        return refuse("a callback", error);
    case PLA_CALL_MASK:
    case PLA_CALL_NOISE:
    case PLA_CALL_POOL:
    case PLA_CALL_UNPOOL:
    case PLA_CALL_COPY:
    case PLA_CALL_TOP:
    case PLA_CALL_EXIT:
        break;
    case PLA_CALL_COMBINE:
        return refuse("combine", error);
    case PLA_CALL_TRANSPOSE:
        return refuse("transpose", error);
    }
    return refuse("one of its calls", error);
}

pla_status pla_gpu_lower(pla_gpu_plan *plan, pla_error *error) {
    pla_program *program = &plan->program, old = pla_take_calls(program);
    pla_status status = PLA_OK;
    for (int i = 0; i < old.call_count && status == PLA_OK; i++)
        status = lower_call(program, &old.calls[i], error);
    free(old.calls);
    PLA_TRY(status);
    plan->step = pla_new_tensor(program, PLA_STATE, 1, 1);
    PLA_MAP(program, PLA_ADD, .out = plan->step, .in = {plan->step, PLA_ONE});
    return program->out_of_memory ? PLA_OUT_OF_MEMORY(error) : PLA_OK;
}
