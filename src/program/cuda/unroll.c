/* Writes loops out, so that fusion can cross their rounds. A loop stays one if it is long, has an
 * exit, or holds a loop that stays. Its marks then have its counter in by[0], and its end `times`.
 */
#include <stdlib.h>

#include "program/cuda/plan.h"

#define MOST_UNROLLED_CALLS 16384

static bool stays(const pla_program *program, int start) {
    for (int i = start + 1; i < program->call_count; i++)
        if (pla_is_control(&program->calls[i]))
            return true;
    return (double)(program->call_count - start - 1) * program->calls[start].times >
           MOST_UNROLLED_CALLS;
}

/* Repeats the calls after the mark at `start`, each time with a constant for the round. */
static void write_out(pla_program *program, int start) {
    const pla_call repeat = program->calls[start];
    const int end = program->call_count;
    program->calls[start].kind = PLA_CALL_REMOVED;
    for (int round = 1; round < repeat.times; round++) {
        pla_tensor number = repeat.scans ? pla_constant(program, round) : PLA_NONE;
        for (int i = start + 1; i < end; i++) {
            pla_call call = program->calls[i];
            if (call.by[0] == repeat.by[0])
                call.by[0] = number;
            pla_emit(program, call, 0, 0);
        }
    }
    pla_tensor zero = pla_constant(program, 0);
    for (int i = start + 1; i < end; i++)
        if (program->calls[i].by[0] == repeat.by[0])
            program->calls[i].by[0] = zero;
}

/* Emits the calls from `call` to the end of their loop or to `end`, and returns where that is. */
static const pla_call *emit_body(pla_program *program, const pla_call *call, const pla_call *end,
                                 pla_tensor round) {
    for (; call < end && call->kind != PLA_CALL_END; call++) {
        pla_call own = *call;
        if (pla_ticks(&own))
            own.by[0] = round;
        if (own.kind == PLA_CALL_REPEAT)
            own.by[0] = pla_new_tensor(program, PLA_STATE, 1, 1);
        const int place = program->call_count;
        pla_emit(program, own, 0, 0);
        if (own.kind != PLA_CALL_REPEAT)
            continue;
        call = emit_body(program, call + 1, end, own.scans ? own.by[0] : round);
        if (program->out_of_memory)
            return end - 1;
        own.kind = PLA_CALL_END;
        if (stays(program, place))
            pla_emit(program, own, 0, 0);
        else
            write_out(program, place);
    }
    return call;
}

void pla_gpu_unroll(pla_program *program) {
    pla_program old = pla_take_calls(program);
    if (old.calls)
        emit_body(program, old.calls, old.calls + old.call_count, PLA_NONE);
    free(old.calls);
}
