/* Gives the tensors their places. A temporary has a life for each value that it takes, from the
 * level that writes it to the last that reads it, and lives that do not overlap share memory. */
#include <stdlib.h>

#include "program/cuda/plan.h"

typedef struct {
    int first, last; /* levels */
} levels;

typedef struct {
    levels lived;
    size_t bytes, offset, end;
    bool in_memory;
    int next; /* while it is placed: the life that lies above it, or 0 */
} life;

typedef struct {
    int stretch;    /* the first that touches it, counted from 1 between the marks */
    bool is_handed; /* on, across a mark; it then has one life, through the whole of its loops */
    int life;       /* the running one, or 0 */
} temporary;

typedef struct {
    pla_gpu_plan *plan;
    temporary *tensors;
    life *lives;  /* from 1; lives[0].next is the lowest that is placed */
    int *life_of; /* for each access, in order */
    int life_count;
} layout;

/* They declare `stage` and `access`. */
#define EACH_STAGE(plan)                                                                           \
    for (pla_gpu_stage *stage = (plan)->stages; stage < (plan)->stages + (plan)->stage_count;      \
         stage++)
#define EACH_ACCESS(of)                                                                            \
    for (pla_gpu_access *access = (of)->accesses; access < (of)->accesses + (of)->access_count;    \
         access++)

static pla_lifetime lifetime_of(const layout *l, const pla_gpu_access *access) {
    return l->plan->program.tensors[access->tensor].lifetime;
}

static bool starts_afresh(const pla_gpu_access *access) {
    return access->written && !access->loaded && !access->kept;
}

static void find_handed(const layout *l) {
    int stretch = 1;
    EACH_STAGE(l->plan) {
        EACH_ACCESS(stage) {
            temporary *t = &l->tensors[access->tensor];
            t->is_handed |= t->stretch ? t->stretch != stretch : !starts_afresh(access);
            t->stretch = t->stretch ? t->stretch : stretch;
        }
        stretch += stage->kind == PLA_STAGE_MARK;
    }
}

/* The levels of the outermost loop that starts at `stage`, or else the stage's own. */
static levels reach_of(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    const int first = stage->level;
    for (int open = 0;; stage++) {
        pla_call_kind kind = pla_first_call(plan, stage)->kind;
        open += (kind == PLA_CALL_REPEAT) - (kind == PLA_CALL_END);
        if (open == 0)
            return (levels){first, stage->level};
    }
}

static int live(layout *l, const pla_gpu_access *access, int level, levels reach) {
    temporary *t = &l->tensors[access->tensor];
    levels now = t->is_handed ? reach : (levels){level, level};
    if (!t->life || (!t->is_handed && starts_afresh(access))) {
        t->life = ++l->life_count;
        l->lives[t->life] = (life){now, .bytes = pla_gpu_bytes(&l->plan->program, access->tensor)};
    }
    life *own = &l->lives[t->life];
    own->lived.last = now.last;
    own->in_memory |= access->loaded || access->shared;
    return t->life;
}

static void find_lives(layout *l) {
    levels reach = {0};
    int *life_of = l->life_of;
    EACH_STAGE(l->plan) {
        if (stage->level > reach.last)
            reach = reach_of(l->plan, stage);
        EACH_ACCESS(stage) {
            pla_lifetime lifetime = lifetime_of(l, access);
            size_t *offset = &l->plan->offsets[access->tensor];
            *life_of++ = lifetime == PLA_TEMPORARY ? live(l, access, stage->level, reach) : 0;
            if (lifetime != PLA_TEMPORARY && lifetime != PLA_CONSTANT && *offset == SIZE_MAX)
                *offset = pla_gpu_reserve(&l->plan->bytes,
                                          pla_gpu_bytes(&l->plan->program, access->tensor));
        }
    }
}

/* In the lowest gap that fits, from `bottom`, between the lives that it overlaps. */
static void place(layout *l, life *own, size_t bottom) {
    int *link = &l->lives[0].next;
    for (own->end = bottom;;) {
        own->offset = pla_gpu_reserve(&own->end, own->bytes);
        while (*link && l->lives[*link].lived.last < own->lived.first)
            *link = l->lives[*link].next;
        if (!*link || own->end <= l->lives[*link].offset)
            break;
        own->end = l->lives[*link].end;
        link = &l->lives[*link].next;
    }
    own->next = *link;
    *link = (int)(own - l->lives);
    l->plan->bytes = own->end > l->plan->bytes ? own->end : l->plan->bytes;
}

static int by_birth(const void *a, const void *b) {
    const life *one = *(life *const *)a, *other = *(life *const *)b;
    return one->lived.first != other->lived.first ? one->lived.first - other->lived.first
                                                  : (int)(one - other);
}

static bool place_lives(layout *l) {
    life **order = calloc((size_t)l->life_count + 1, sizeof(life *));
    if (!order)
        return false;
    size_t count = 0, bottom = l->plan->bytes;
    for (int i = 1; i <= l->life_count; i++)
        if (l->lives[i].in_memory)
            order[count++] = &l->lives[i];
    qsort(order, count, sizeof(life *), by_birth);
    for (size_t i = 0; i < count; i++)
        place(l, order[i], bottom);
    free(order);
    return true;
}

static void tell_accesses(const layout *l) {
    const int *life_of = l->life_of;
    EACH_STAGE(l->plan) {
        EACH_ACCESS(stage) {
            const life *own = *life_of++ ? &l->lives[life_of[-1]] : NULL;
            bool wanted = !own || (own->in_memory && own->lived.last > stage->level);
            access->stored = access->written && !access->shared && wanted;
            access->in_memory = lifetime_of(l, access) != PLA_CONSTANT &&
                                (access->stored || access->loaded || access->shared);
            access->offset = own ? own->offset : l->plan->offsets[access->tensor];
        }
    }
}

bool pla_gpu_lay_out(pla_gpu_plan *plan) {
    size_t tensors = (size_t)plan->program.tensor_count, accesses = 1;
    EACH_STAGE(plan) {
        accesses += (size_t)stage->access_count;
    }
    layout l = {plan, calloc(tensors, sizeof *l.tensors), calloc(accesses, sizeof *l.lives),
                .life_of = calloc(accesses, sizeof *l.life_of)};
    plan->offsets = calloc(tensors, sizeof *plan->offsets);
    bool fits = l.tensors && l.lives && l.life_of && plan->offsets;
    if (fits) {
        for (size_t t = 0; t < tensors; t++)
            plan->offsets[t] = SIZE_MAX;
        find_handed(&l);
        find_lives(&l);
        fits = place_lives(&l);
    }
    if (fits)
        tell_accesses(&l);
    free(l.tensors);
    free(l.lives);
    free(l.life_of);
    return fits;
}
