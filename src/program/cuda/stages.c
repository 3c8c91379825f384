/* Groups calls into stages. An element-wise call joins the last stage that it would have to wait
 * for, if that has its shape: its operands are then still in the registers. */
#include <stdlib.h>

#include "base/status.h"
#include "program/cuda/plan.h"

/* In multiply-adds. Below this, a launch saved is worth more than cuBLAS's faster loop. */
#define LARGE_PRODUCT 2e8

/* The share of the multiprocessors that a kernel should have a block for. */
#define BUSY_SHARE 0.8

int pla_gpu_access_index(const pla_gpu_stage *stage, pla_tensor tensor) {
    int index = 0;
    while (index < stage->access_count && stage->accesses[index].tensor != tensor)
        index++;
    return index;
}

static pla_gpu_access *access_to(pla_gpu_stage *stage, pla_tensor tensor) {
    int index = pla_gpu_access_index(stage, tensor);
    if (index == stage->access_count)
        stage->accesses[stage->access_count++] = (pla_gpu_access){.tensor = tensor};
    return &stage->accesses[index];
}

static bool is_element_wise(const pla_program *program, const pla_call *call) {
    if (call->kind == PLA_CALL_LOG_SOFTMAX) /* neighbouring threads hold the whole row */
        return pla_extent(program, call)->columns <= PLA_NARROW;
    return call->kind == PLA_CALL_MAP || call->kind == PLA_CALL_TALLY ||
           call->kind == PLA_CALL_SCATTER;
}

static void add_operand(const pla_gpu_plan *plan, pla_gpu_stage *stage, const pla_call *call,
                        pla_tensor tensor) {
    const pla_program *program = &plan->program;
    const pla_tensor_info *info = &program->tensors[tensor];
    if (info->lifetime == PLA_FED)
        access_to(stage, plan->step)->shared = true;
    if (pla_is_immediate(info))
        return;
    pla_gpu_access *access = access_to(stage, tensor);
    bool by_element = is_element_wise(program, call);
    access->loaded |= by_element && !access->written;
    access->shared |= !by_element || !pla_same_shape(info, pla_extent(program, call));
}

static void add_call(const pla_gpu_plan *plan, pla_gpu_stage *stage, const pla_call *call) {
    stage->calls[stage->call_count++] = *call;
    stage->tallies |= call->kind == PLA_CALL_TALLY;
    if (call->kind == PLA_CALL_GATHER || call->kind == PLA_CALL_SCATTER)
        access_to(stage, plan->step)->shared = true;
    for (int i = 0; i < PLA_OPERANDS; i++)
        add_operand(plan, stage, call, call->operands[i]);
    if (call->out)
        access_to(stage, call->out)->written = true;
}

double pla_gpu_multiply_adds(const pla_program *program, const pla_call *call) {
    if (call->kind != PLA_CALL_PRODUCT)
        return 0;
    const pla_tensor_info *left = &program->tensors[call->in[0]];
    return (double)pla_rows_at(left, program->batch) * left->columns *
           program->tensors[call->out].columns;
}

static pla_gpu_stage_kind kind_for(const pla_program *program, const pla_call *call) {
    if (pla_is_loop_mark(call))
        return PLA_STAGE_MARK;
    if (call->kind == PLA_CALL_TOTAL ||
        (call->kind == PLA_CALL_LOG_SOFTMAX && !is_element_wise(program, call)))
        return PLA_STAGE_ROWS;
    bool large = pla_gpu_multiply_adds(program, call) >= LARGE_PRODUCT &&
                 !pla_is_immediate(&program->tensors[call->in[0]]);
    return large ? PLA_STAGE_CUBLAS : PLA_STAGE_TILES;
}

bool pla_gpu_stages_conflict(const pla_gpu_stage *a, const pla_gpu_stage *b) {
    if (a->kind == PLA_STAGE_MARK || b->kind == PLA_STAGE_MARK || (a->tallies && b->tallies))
        return true;
    if (a->kind == PLA_STAGE_CUBLAS && b->kind == PLA_STAGE_CUBLAS)
        return true; /* they share a workspace */
    for (int i = 0; i < a->access_count; i++) {
        int j = pla_gpu_access_index(b, a->accesses[i].tensor);
        if (j < b->access_count && (a->accesses[i].written || b->accesses[j].written))
            return true;
    }
    return false;
}

static bool join(const pla_gpu_plan *plan, pla_gpu_stage *stage, const pla_call *call) {
    const pla_program *program = &plan->program;
    bool has_room = stage->call_count < PLA_STAGE_CALLS &&
                    stage->access_count + PLA_OPERANDS + 2 <= PLA_STAGE_TENSORS;
    if (stage->kind != PLA_STAGE_TILES || !has_room || !is_element_wise(program, call) ||
        !pla_same_shape(pla_extent(program, stage->calls), pla_extent(program, call)))
        return false;
    pla_gpu_stage joined = *stage;
    add_call(plan, &joined, call);
    for (int i = 0; i < joined.access_count; i++)
        if (joined.accesses[i].shared && joined.accesses[i].written)
            return false;
    *stage = joined;
    return true;
}

static void place_call(pla_gpu_plan *plan, const pla_call *call) {
    pla_gpu_stage alone = {.kind = kind_for(&plan->program, call)};
    add_call(plan, &alone, call);
    int last = plan->stage_count - 1;
    while (last >= 0 && !pla_gpu_stages_conflict(&plan->stages[last], &alone))
        last--;
    if (last < 0 || !join(plan, &plan->stages[last], call))
        plan->stages[plan->stage_count++] = alone;
}

size_t pla_gpu_stage_blocks(const pla_gpu_plan *plan, const pla_gpu_stage *stage, int batch) {
    const pla_tensor_info *extent = pla_extent(&plan->program, stage->calls);
    return (size_t)pla_units(pla_rows_at(extent, batch), stage->tile_rows) *
           (size_t)pla_units(extent->columns, stage->tile_columns);
}

/* The largest tile that leaves most multiprocessors with work. */
static void choose_tile(const pla_gpu_plan *plan, pla_gpu_stage *stage, int processors) {
    static const int tiles[][2] = {{32, 32}, {16, PLA_NARROW}, {8, PLA_NARROW}, {4, PLA_NARROW}};
    const pla_tensor_info *extent = pla_extent(&plan->program, stage->calls);
    if (stage->kind == PLA_STAGE_ROWS) {
        stage->tile_rows = PLA_BLOCK_WARPS;
        stage->tile_columns = extent->columns;
        return;
    }
    for (size_t i = 0; i < PLA_COUNT(tiles); i++) {
        stage->tile_rows = tiles[i][0];
        stage->tile_columns = tiles[i][1];
        if (stage->tile_rows <= pla_rows_at(extent, plan->program.batch) &&
            (double)pla_gpu_stage_blocks(plan, stage, plan->program.batch) >=
                BUSY_SHARE * processors)
            return;
    }
}

static void note_memory(pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    for (int i = 0; i < stage->access_count; i++) {
        const pla_gpu_access *access = &stage->accesses[i];
        plan->in_memory[access->tensor] |=
            access->loaded || access->shared || stage->kind != PLA_STAGE_TILES ||
            plan->program.tensors[access->tensor].lifetime != PLA_TEMPORARY;
    }
}

bool pla_gpu_form_stages(pla_gpu_plan *plan, int processors) {
    const pla_program *program = &plan->program;
    plan->stages = calloc((size_t)program->call_count, sizeof *plan->stages);
    plan->in_memory = calloc((size_t)program->tensor_count, sizeof *plan->in_memory);
    if (!plan->stages || !plan->in_memory)
        return false;
    for (int i = 0; i < program->call_count; i++)
        if (program->calls[i].kind != PLA_CALL_REMOVED)
            place_call(plan, &program->calls[i]);
    for (int i = 0; i < plan->stage_count; i++) {
        note_memory(plan, &plan->stages[i]);
        if (pla_is_generated(&plan->stages[i]))
            choose_tile(plan, &plan->stages[i], processors);
    }
    return true;
}

void pla_gpu_plan_free(pla_gpu_plan *plan) {
    pla_program_free(&plan->program);
    free(plan->stages);
    free(plan->in_memory);
}
