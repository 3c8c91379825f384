/* Groups the calls into stages: a product, and the maps that follow it on tensors of its shape. */
#include <stdlib.h>

#include "program/cpu/plan.h"

enum {
    BLOCK_FLOATS = 3072, /* a few tensors' blocks fit in the first-level cache together */
    PANEL = 64,          /* columns: the widest tile of the dense product */
    STRIP = 128,         /* and of the sparse one */
    PANEL_FLOATS = 8192, /* a panel of in[1] this small stays in the first-level cache */
    TILE_ROWS = 48,      /* whole tiles and whole units */
};

static bool joins(const pla_program *program, const pla_call *head, const pla_call *call) {
    bool leads = head->kind == PLA_CALL_PRODUCT || head->kind == PLA_CALL_COMBINE ||
                 head->kind == PLA_CALL_MAP;
    bool spoils_factor =
        head->kind == PLA_CALL_PRODUCT && (call->out == head->in[0] || call->out == head->in[1]);
    return leads && call->kind == PLA_CALL_MAP && call->split == head->split && !spoils_factor &&
           pla_same_shape(pla_extent(program, head), pla_extent(program, call));
}

static int multiple_below(int most, int unit) {
    return most < unit ? unit : most / unit * unit;
}

static void choose_block(const pla_program *program, pla_stage *stage) {
    const pla_call *head = &program->calls[stage->first];
    const pla_tensor_info *extent = pla_extent(program, head);
    int rows = pla_rows_at(extent, program->batch), columns = extent->columns, row_unit = 1;
    if (head->kind == PLA_CALL_PRODUCT) {
        bool sparse = pla_skips_zeros(program, head);
        int depth = pla_rows_at(&program->tensors[head->in[1]], program->batch);
        int wanted = multiple_below(PANEL_FLOATS / depth, sparse ? STRIP : PANEL);
        if (rows > 1)
            columns = pla_least(columns, wanted);
        row_unit = sparse ? PLA_UNIT : TILE_ROWS;
    }
    if (stage->count > 1) {
        columns =
            pla_least(columns, multiple_below(BLOCK_FLOATS / pla_least(rows, row_unit), PANEL));
        rows = pla_least(rows, multiple_below(BLOCK_FLOATS / (int)pla_stride(columns), row_unit));
    }
    stage->block_rows = rows;
    stage->block_columns = columns;
}

bool pla_fuse(pla_plan *plan) {
    const pla_program *program = &plan->program;
    plan->stages = pla_arena_array(&plan->memory, (size_t)program->call_count, sizeof(pla_stage));
    if (!plan->stages)
        return false;
    int open_loop = 0; /* each open mark holds the one around it, until it is closed */
    for (int i = 0; i < program->call_count; plan->stage_count++) {
        pla_stage *stage = &plan->stages[plan->stage_count];
        const pla_call *head = &program->calls[i];
        stage->first = i++;
        while (i < program->call_count && joins(program, head, &program->calls[i]))
            i++;
        stage->count = i - stage->first;
        choose_block(program, stage);
        if (pla_is_loop_mark(head))
            stage->other_mark = open_loop;
        if (head->kind == PLA_CALL_REPEAT)
            open_loop = plan->stage_count;
        if (head->kind == PLA_CALL_END) {
            open_loop = plan->stages[stage->other_mark].other_mark;
            plan->stages[stage->other_mark].other_mark = plan->stage_count;
        }
    }
    return true;
}
