/* Gives the small stages of a level one launch, and shares the device's multiprocessors between
 * them. A small step is then one chain of kernels, each of which starts as the last one finishes.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "program/cuda/plan.h"

/* The share of the multiprocessors that a launch should have a block for. */
#define BUSY_SHARE 0.8

/* A stage with more elements fills the device by itself, and is better off with its own registers.
 */
#define MOST_SHARING_ELEMENTS 1e6

/* An element's own work is worth so many multiply-adds. */
#define ELEMENT_COST 32

#define LONGEST_BLOCK 1.25

enum {
    MOST_EARLY_TURNS = 4, /* that a thread has registers for */
    LEAST_BRANCHES = 16   /* a graph with any is slower to launch, which fewer do not repay */
};

size_t pla_gpu_stage_blocks(const pla_gpu_plan *plan, const pla_gpu_stage *stage, int batch) {
    const pla_tensor_info *extent = pla_stage_extent(plan, stage);
    int rows = stage->patch ? pla_patches_of(stage->patch) * batch : pla_rows_at(extent, batch);
    return (size_t)pla_units(rows, stage->tile_rows) *
           (size_t)pla_units(extent->columns, stage->tile_columns);
}

size_t pla_gpu_launch_blocks(const pla_gpu_plan *plan, const pla_gpu_launch *launch, int batch) {
    size_t blocks = 0;
    for (int i = 0; i < launch->count; i++)
        blocks += pla_gpu_stage_blocks(plan, &launch->stages[i],
                                       i + 1 < launch->count ? plan->program.batch : batch);
    return blocks;
}

static double elements_of(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    const pla_tensor_info *extent = pla_stage_extent(plan, stage);
    return (double)pla_rows_at(extent, plan->program.batch) * extent->columns;
}

static double cost_of(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    const pla_program *program = &plan->program;
    double cost = ELEMENT_COST;
    for (int i = 0; i < stage->call_count; i++) {
        const pla_call *call = &program->calls[stage->calls[i]];
        if (call->kind == PLA_CALL_PRODUCT)
            cost += pla_gpu_depth(program, call, program->batch);
    }
    return cost * elements_of(plan, stage);
}

static void set_tile(pla_gpu_stage *stage, int rows, int columns) {
    stage->tile_rows = rows;
    stage->tile_columns = columns;
}

static int turns_of(const pla_program *program, const pla_gpu_stage *stage, int place) {
    const pla_call *call = &program->calls[stage->calls[place]];
    const int teams = 16 * PLA_BLOCK_THREADS / (stage->tile_rows * stage->tile_columns);
    return call->kind == PLA_CALL_PRODUCT
               ? pla_units(pla_gpu_depth(program, call, program->batch), 4 * teams)
               : 0;
}

static bool waits_twice(const pla_program *program, const pla_gpu_stage *stage) {
    for (int i = 0; i < stage->call_count; i++)
        if (turns_of(program, stage, i) > PLA_TURNS_AT_ONCE)
            return true;
    return false;
}

static double blocks_with(const pla_gpu_plan *plan, pla_gpu_stage *stage, const int tile[2]) {
    set_tile(stage, tile[0], tile[1]);
    return (double)pla_gpu_stage_blocks(plan, stage, plan->program.batch);
}

static double block_cost(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    return cost_of(plan, stage) / elements_of(plan, stage) * stage->tile_rows * stage->tile_columns;
}

/* The largest tile that keeps its share of the multiprocessors busy, and costs a block no more than
 * `most`. The next, with two blocks on some, is better if that spares a second wait for memory. */
static void choose_tile(const pla_gpu_plan *plan, pla_gpu_stage *stage, double processors,
                        double most) {
    static const int tiles[][2] = {
        {32, 32}, {64, PLA_NARROW}, {16, PLA_NARROW}, {8, PLA_NARROW}, {4, PLA_NARROW}};
    const pla_tensor_info *extent = pla_stage_extent(plan, stage);
    const int rows = pla_rows_at(extent, plan->program.batch), last = (int)PLA_COUNT(tiles) - 1;
    int i = extent->columns <= PLA_NARROW;
    while (blocks_with(plan, stage, tiles[i]) < BUSY_SHARE * processors || tiles[i][0] > rows ||
           block_cost(plan, stage) > most)
        if (i++ == last)
            return;
    if (i < last && waits_twice(&plan->program, stage) &&
        (blocks_with(plan, stage, tiles[i + 1]) > 2 * processors ||
         waits_twice(&plan->program, stage)))
        set_tile(stage, tiles[i][0], tiles[i][1]);
}

static void size_blocks(const pla_gpu_plan *plan, pla_gpu_stage *stage, double processors,
                        double most) {
    if (stage->kind == PLA_STAGE_ROWS)
        set_tile(stage, PLA_BLOCK_WARPS, pla_stage_extent(plan, stage)->columns);
    else if (stage->kind == PLA_STAGE_SPECTRA || stage->patch)
        set_tile(stage, PLA_BLOCK_WARPS * (stage->patch ? 1 : PLA_SPECTRUM), 32);
    else
        choose_tile(plan, stage, processors, most);
}

/* No block should take much longer than those of the costliest stage. */
static void divide(const pla_gpu_plan *plan, pla_gpu_stage *stages, int count, int processors) {
    double cost = 0;
    pla_gpu_stage *costliest = stages;
    for (pla_gpu_stage *stage = stages; stage < stages + count; stage++) {
        cost += cost_of(plan, stage);
        costliest = cost_of(plan, stage) > cost_of(plan, costliest) ? stage : costliest;
    }
    size_blocks(plan, costliest, processors * cost_of(plan, costliest) / cost, INFINITY);
    for (pla_gpu_stage *stage = stages; stage < stages + count; stage++)
        if (stage != costliest)
            size_blocks(plan, stage, processors * cost_of(plan, stage) / cost,
                        LONGEST_BLOCK * block_cost(plan, costliest));
}

/* ---- Loading weights while the launch before still runs ---- */

static bool writes(const pla_gpu_launch *launch, pla_tensor tensor) {
    for (const pla_gpu_stage *stage = launch->stages; stage < launch->stages + launch->count;
         stage++) {
        int index = pla_gpu_access_index(stage, tensor);
        if (index < stage->access_count && stage->accesses[index].written)
            return true;
    }
    return false;
}

/* Only if all of an operand fits in the registers. Returns whether any does. */
static bool load_early(const pla_program *program, const pla_gpu_launch *before,
                       pla_gpu_stage *stage) {
    int room = MOST_EARLY_TURNS;
    for (int i = 0; i < stage->call_count; i++) {
        const pla_call *call = &program->calls[stage->calls[i]];
        if (call->kind != PLA_CALL_PRODUCT || writes(before, call->in[1]) ||
            program->tensors[call->in[1]].lifetime == PLA_TEMPORARY)
            continue;
        const int turns = turns_of(program, stage, i);
        stage->early_turns[i] = (char)(turns <= room ? turns : 0);
        room -= stage->early_turns[i];
    }
    return room < MOST_EARLY_TURNS;
}

/* ---- Launches ---- */

static bool can_share(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    return pla_is_generated(stage) && elements_of(plan, stage) <= MOST_SHARING_ELEMENTS;
}

/* How many stages from `first` go in one launch. Brings them together. */
static int gather_company(const pla_gpu_plan *plan, pla_gpu_stage *first) {
    int count = 1;
    for (pla_gpu_stage *other = first + 1;
         can_share(plan, first) && other < plan->stages + plan->stage_count &&
         other->level == first->level && count < PLA_LAUNCH_STAGES;
         other++) {
        if (!can_share(plan, other))
            continue;
        pla_gpu_stage moved = *other;
        *other = first[count];
        first[count++] = moved;
    }
    return count;
}

/* Gives each launch its lane, and lets it overlap the kernel before it, if that is all it follows.
 */
static void choose_lanes(pla_gpu_plan *plan, int lanes) {
    pla_gpu_launch *lasts[PLA_LANES] = {0}, *first = plan->launches, *only_end = NULL;
    for (int place = 0; place < plan->launch_count; place++) {
        pla_gpu_launch *launch = &plan->launches[place];
        if (launch->stages->level > first->stages->level) {
            only_end = lanes == 1 || launch == first + 1 ? launch - 1 : NULL;
            memset(lasts, 0, sizeof lasts);
            first = launch;
        }
        if (launch->stages->kind != PLA_STAGE_CUDNN) /* which has one workspace */
            launch->lane = (int)(launch - first) % lanes;
        pla_gpu_launch *before = lasts[launch->lane] ? lasts[launch->lane] : only_end;
        lasts[launch->lane] = launch;
        launch->overlaps =
            before && pla_is_generated(before->stages) && pla_is_generated(launch->stages);
        for (int i = 0; launch->overlaps && i < launch->count; i++)
            before->lets_start |= load_early(&plan->program, before, &launch->stages[i]);
    }
}

bool pla_gpu_form_launches(pla_gpu_plan *plan, int processors) {
    plan->launches = calloc((size_t)plan->stage_count, sizeof *plan->launches);
    if (!plan->launches)
        return false;
    plan->launch_count = 0;
    for (int first = 0, count; first < plan->stage_count; first += count) {
        pla_gpu_stage *stages = &plan->stages[first];
        count = gather_company(plan, stages);
        plan->launches[plan->launch_count++] = (pla_gpu_launch){stages, .count = count};
        if (pla_is_generated(stages))
            divide(plan, stages, count, processors);
    }
    const int levels = plan->stages[plan->stage_count - 1].level;
    choose_lanes(plan, plan->launch_count - levels >= LEAST_BRANCHES ? PLA_LANES : 1);
    return true;
}
