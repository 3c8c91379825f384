/* Groups calls into stages, each at the earliest level that it can have. A call that must wait
 * only for stages of its own shape becomes one stage with them: its operands are then still in the
 * registers. */
#include <stdlib.h>

#include "program/cuda/plan.h"

/* The last levels that read and wrote a tensor; 0 for none. */
typedef struct {
    int read, written;
} history;

typedef struct {
    pla_gpu_plan *plan;
    pla_gpu_stage *stages; /* from 1, as they are made */
    int *next;             /* [stages]: the next of the same level, or 0 */
    int *first;            /* [levels] */
    history *tensors;
    int count, room, top;
    int floor; /* the level of the last mark */
} former;

/* ---- One stage ---- */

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

/* False if the stage has written what other threads would now read. */
static bool add_operand(const pla_gpu_plan *plan, pla_gpu_stage *stage, const pla_call *call,
                        pla_gpu_traits traits, pla_tensor tensor) {
    const pla_tensor_info *info = &plan->program.tensors[tensor];
    if (info->lifetime == PLA_FED && !traits.uses_port) {
        pla_gpu_access *scalars = access_to(stage, plan->scalars);
        scalars->shared = true;
        return !scalars->written;
    }
    bool is_round = tensor && tensor == call->by[0] && pla_ticks(call);
    if (pla_is_immediate(info) && !is_round)
        return true;
    pla_gpu_access *access = access_to(stage, tensor);
    bool by_element = traits.by_element && !is_round;
    access->loaded |= by_element && !access->written;
    access->shared |= !by_element || !pla_same_shape(info, pla_gpu_extent(&plan->program, call));
    return !access->shared || !access->written;
}

static bool add_result(pla_gpu_stage *stage, const pla_call *call, pla_gpu_traits traits) {
    bool touched = pla_gpu_access_index(stage, call->out) < stage->access_count;
    pla_gpu_access *access = access_to(stage, call->out);
    access->kept |= pla_is_kind(call, PLA_CALL_PUT) || (touched && !access->written);
    access->written = true;
    access->shared |= traits.over_input || traits.stage != PLA_STAGE_TILES;
    return !access->shared || !touched;
}

/* False if the stage cannot do the call as well, which leaves it unfit for use. */
static bool add_call(const pla_gpu_plan *plan, pla_gpu_stage *stage, int index) {
    if (stage->call_count == PLA_STAGE_CALLS ||
        stage->access_count + PLA_OPERANDS + 2 > PLA_STAGE_TENSORS)
        return false;
    const pla_call *call = &plan->program.calls[index];
    const pla_gpu_traits traits = pla_gpu_traits_of(&plan->program, call);
    stage->calls[stage->call_count++] = index;
    stage->cooperates |= traits.cooperates;
    bool fits = true;
    if (pla_is_kind(call, PLA_CALL_FROM_SPECTRA)) {
        fits = !stage->patch;
        stage->patch = &call->window;
    }
    if (traits.uses_port)
        access_to(stage, plan->step)->shared = true;
    for (int i = 0; i < PLA_OPERANDS; i++)
        fits &= add_operand(plan, stage, call, traits, call->operands[i]);
    if (call->out)
        fits &= add_result(stage, call, traits);
    return fits && !(stage->patch && stage->cooperates);
}

static bool add_stage(const pla_gpu_plan *plan, pla_gpu_stage *stage, const pla_gpu_stage *more) {
    for (int i = 0; i < more->call_count; i++)
        if (!add_call(plan, stage, more->calls[i]))
            return false;
    return true;
}

/* ---- Two stages ---- */

static bool conflict(const pla_gpu_stage *a, const pla_gpu_stage *b) {
    for (int i = 0; i < a->access_count; i++) {
        int j = pla_gpu_access_index(b, a->accesses[i].tensor);
        if (j < b->access_count && (a->accesses[i].written || b->accesses[j].written))
            return true;
    }
    return false;
}

static bool are_alike(const pla_gpu_plan *plan, const pla_gpu_stage *a, const pla_gpu_stage *b) {
    return a->kind == PLA_STAGE_TILES && b->kind == PLA_STAGE_TILES &&
           pla_same_shape(pla_stage_extent(plan, a), pla_stage_extent(plan, b));
}

/* Such as a pool's maxima and its winners, which can share their loads. */
static bool pool_the_same(const pla_gpu_plan *plan, const pla_gpu_stage *a,
                          const pla_gpu_stage *b) {
    const pla_call *one = pla_first_call(plan, a), *other = pla_first_call(plan, b);
    return one->kind == PLA_CALL_POOL && other->kind == PLA_CALL_POOL && one->in[0] == other->in[0];
}

/* ---- Placing ---- */

static int later(int a, int b) {
    return a > b ? a : b;
}

static int last_conflict(const former *f, const pla_gpu_stage *stage) {
    int level = stage->kind == PLA_STAGE_MARK ? f->top : f->floor;
    for (int i = 0; i < stage->access_count; i++) {
        const history *past = &f->tensors[stage->accesses[i].tensor];
        level = later(level, later(past->written, stage->accesses[i].written ? past->read : 0));
    }
    return level;
}

static void note_level(former *f, const pla_gpu_stage *stage, int level) {
    for (int i = 0; i < stage->access_count; i++) {
        history *past = &f->tensors[stage->accesses[i].tensor];
        past->read = later(past->read, level);
        past->written = stage->accesses[i].written ? level : past->written;
    }
}

static bool is_partner(const former *f, int index, const pla_gpu_stage *stage) {
    const pla_gpu_stage *other = &f->stages[index];
    return conflict(other, stage) || pool_the_same(f->plan, other, stage);
}

/* Makes one stage of `stage` and all its partners at that level, if it can. */
static bool join(former *f, const pla_gpu_stage *stage, int level) {
    pla_gpu_stage joined;
    int host = 0;
    for (int i = f->first[level]; i; i = f->next[i]) {
        if (!is_partner(f, i, stage))
            continue;
        if (!are_alike(f->plan, &f->stages[i], stage) ||
            (host && !add_stage(f->plan, &joined, &f->stages[i])))
            return false;
        if (!host)
            joined = f->stages[host = i];
    }
    if (!host || !add_stage(f->plan, &joined, stage))
        return false;
    for (int *link = &f->next[host]; *link;)
        if (is_partner(f, *link, stage))
            *link = f->next[*link];
        else
            link = &f->next[*link];
    f->stages[host] = joined;
    note_level(f, stage, level);
    return true;
}

static bool append(former *f, const pla_gpu_stage *stage, int level) {
    if (++f->count >= f->room) {
        f->room = 2 * f->count;
        pla_gpu_stage *grown = realloc(f->stages, (size_t)f->room * sizeof *grown);
        if (!grown)
            return false;
        f->stages = grown;
    }
    f->stages[f->count] = *stage;
    f->stages[f->count].level = level;
    int *link = &f->first[level];
    while (*link)
        link = &f->next[*link];
    *link = f->count;
    f->top = later(f->top, level);
    f->floor = stage->kind == PLA_STAGE_MARK ? level : f->floor;
    note_level(f, stage, level);
    return true;
}

/* Whether a stage only spreads smaller tensors over its shape. */
static bool only_spreads(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    for (int i = 0; i < stage->access_count; i++)
        if (stage->accesses[i].loaded && !stage->accesses[i].shared)
            return false;
    return pla_first_call(plan, stage)->kind == PLA_CALL_MAP;
}

/* A stage for the call at `*next`, and moves on. What is spread waits for the map that reads it, so
 * that it need not go through memory. */
static pla_gpu_stage next_stage(const pla_gpu_plan *plan, int *next) {
    const pla_program *program = &plan->program;
    pla_gpu_stage stage = {.kind = pla_gpu_traits_of(program, &program->calls[*next]).stage};
    add_call(plan, &stage, (*next)++);
    while (*next < program->call_count && only_spreads(plan, &stage)) {
        const pla_call *call = &program->calls[*next];
        pla_gpu_stage longer = stage;
        if (call->kind != PLA_CALL_MAP || !pla_reads(call, call[-1].out) ||
            !pla_same_shape(pla_gpu_extent(program, call), pla_stage_extent(plan, &stage)) ||
            !add_call(plan, &longer, *next))
            break;
        stage = longer;
        ++*next;
    }
    return stage;
}

static bool place(former *f, pla_gpu_stage alone) {
    int level = last_conflict(f, &alone);
    return (level > f->floor && join(f, &alone, level)) || join(f, &alone, level + 1) ||
           append(f, &alone, level + 1);
}

static bool form(former *f) {
    pla_gpu_plan *plan = f->plan;
    for (int next = 0; next < plan->program.call_count;)
        if (!place(f, next_stage(plan, &next)))
            return false;
    plan->stages = calloc((size_t)f->count + 1, sizeof *plan->stages);
    for (int level = 1; plan->stages && level <= f->top; level++)
        for (int i = f->first[level]; i; i = f->next[i])
            plan->stages[plan->stage_count++] = f->stages[i];
    return plan->stages;
}

bool pla_gpu_form_stages(pla_gpu_plan *plan) {
    size_t most = (size_t)plan->program.call_count + 2;
    former f = {plan, .next = calloc(most, sizeof *f.next), .first = calloc(most, sizeof *f.first),
                .tensors = calloc((size_t)plan->program.tensor_count, sizeof *f.tensors)};
    bool formed = f.next && f.first && f.tensors && form(&f);
    free(f.stages);
    free(f.next);
    free(f.first);
    free(f.tensors);
    return formed;
}
