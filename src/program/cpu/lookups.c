/* A product A B whose A is one-hot, or nearly, only looks rows of B up. With far more rows in A
 * than in B, it pays to multiply B by what follows, and look the results up:
 *
 *   (A B) C  = A (B C)        (A B)ᵀ e = Bᵀ (Aᵀ e)        Aᵀ (e Cᵀ + …) = (Aᵀ e) Cᵀ + Aᵀ (…)
 *
 * This runs on the program as it was written. What it leaves unread is dropped afterwards. */
#include <stdlib.h>

#include "program/cpu/plan.h"

enum { LOOKUP = 16 }; /* the cost of one, in terms of a product's sum */

typedef struct {
    int writes;
    int writer;         /* the last call so far, from 1 */
    bool looped;        /* which was inside a loop */
    pla_tensor by, sum; /* for an e, an A and Aᵀ e */
} history;

typedef struct {
    pla_program *program;
    const pla_call *calls; /* as they were written */
    history *tensors;
} rewriter;

static bool is_bare_product(const pla_call *call) {
    return call->kind == PLA_CALL_PRODUCT && !call->windowing && !call->in[2] &&
           call->by[0] == PLA_ONE;
}

/* The one call that made `tensor`, if it would still give the same; else NULL. */
static const pla_call *maker_of(const rewriter *r, pla_tensor tensor) {
    const history *own = &r->tensors[tensor];
    if (own->writes != 1 || !own->writer || own->looped ||
        pla_info(r->program, tensor).lifetime != PLA_TEMPORARY)
        return NULL;
    const pla_call *call = &r->calls[own->writer - 1];
    for (int i = 0; i < PLA_INPUTS; i++)
        if (call->in[i] && r->tensors[call->in[i]].writer >= own->writer)
            return NULL;
    return call;
}

/* Whether looking up in `a` beats sums of that many terms. */
static bool pays(const rewriter *r, pla_tensor a, int terms) {
    const pla_tensor_info left = pla_info(r->program, a);
    const double rows = pla_rows_at(&left, r->program->batch),
                 looked_up = left.density * left.columns;
    return left.rows < 0 && left.columns >= PLA_LEAST_SPARSE_TERMS &&
           (double)left.columns * terms + rows * LOOKUP * looked_up < 0.7 * rows * terms;
}

/* The product that looked `tensor` up, if it is worth going round. */
static const pla_call *lookup_of(const rewriter *r, pla_tensor tensor) {
    const pla_call *call = maker_of(r, tensor);
    return call && is_bare_product(call) && call->form == PLA_PLAIN &&
                   pays(r, call->in[0], pla_info(r->program, tensor).columns)
               ? call
               : NULL;
}

static bool is_sum(const rewriter *r, const pla_call *maker) {
    return maker->kind == PLA_CALL_MAP && maker->formula == PLA_ADD &&
           pla_info(r->program, maker->in[0]).rows < 0 &&
           pla_info(r->program, maker->in[1]).rows < 0;
}

static bool is_passed_back(const pla_call *maker) {
    return is_bare_product(maker) && maker->form != PLA_LEFT_TRANSPOSED;
}

/* Aᵀ e. Each term of a sum goes its own way, down to a depth that keeps the stack small. */
static pla_tensor summed(rewriter *r, pla_tensor a, pla_tensor e, int depth) {
    pla_program *program = r->program;
    history *own = &r->tensors[e];
    const pla_call *maker = depth > 0 ? maker_of(r, e) : NULL;
    if (own->by == a && r->tensors[a].writes == 1)
        return own->sum;
    if (maker && is_sum(r, maker)) {
        pla_tensor first = summed(r, a, maker->in[0], depth - 1);
        own->sum = pla_add(program, first, summed(r, a, maker->in[1], depth - 1));
    } else if (maker && is_passed_back(maker)) {
        own->sum = pla_product(program, maker->form, summed(r, a, maker->in[0], 0), maker->in[1],
                               PLA_NONE);
    } else {
        own->sum = pla_product(program, PLA_LEFT_TRANSPOSED, a, e, PLA_NONE);
    }
    own->by = depth > 0 && maker ? PLA_NONE : a; /* the others read weights, which may change */
    return own->sum;
}

static pla_call rewritten(rewriter *r, pla_call call) {
    enum { MOST_TERMS = 8 };
    if (!is_bare_product(&call))
        return call;
    const pla_call *lookup = lookup_of(r, call.in[0]), *maker = maker_of(r, call.in[1]);
    if (lookup && call.form == PLA_PLAIN) {
        call.in[1] = pla_product(r->program, PLA_PLAIN, lookup->in[1], call.in[1], PLA_NONE);
        call.in[0] = lookup->in[0];
    } else if (lookup && call.form == PLA_LEFT_TRANSPOSED) {
        call.in[1] = summed(r, lookup->in[0], call.in[1], 0);
        call.in[0] = lookup->in[1];
    } else if (call.form == PLA_LEFT_TRANSPOSED && r->tensors[call.in[0]].writes == 1 && maker &&
               (is_sum(r, maker) || is_passed_back(maker)) &&
               pays(r, call.in[0], pla_info(r->program, call.in[1]).columns)) {
        return (pla_call){PLA_CALL_MAP, call.out,
                          .in = {summed(r, call.in[0], call.in[1], MOST_TERMS)},
                          .formula = PLA_COPY};
    }
    return call;
}

void pla_move_lookups(pla_program *program) {
    rewriter r = {program, .tensors = calloc((size_t)program->tensor_count, sizeof(history))};
    if (!r.tensors || program->out_of_memory) {
        program->out_of_memory = true;
        free(r.tensors);
        return;
    }
    pla_program old = pla_take_calls(program);
    r.calls = old.calls;
    for (int i = 0; i < old.call_count; i++)
        r.tensors[old.calls[i].out].writes++;
    for (int i = 0, open_loops = 0; i < old.call_count; i++) {
        const pla_call *call = &old.calls[i];
        open_loops += (call->kind == PLA_CALL_REPEAT) - (call->kind == PLA_CALL_END);
        pla_emit(program, open_loops ? *call : rewritten(&r, *call), 0, 0);
        r.tensors[call->out] =
            (history){r.tensors[call->out].writes, i + 1, .looped = open_loops > 0};
    }
    pla_program_free(&old);
    free(r.tensors);
}
