/* A rule writes one training step, once, from the primitives below and the arithmetic of
 * program/program.h. Errors are descent directions: every weight changes by +rate × inputᵀ error.
 */
#ifndef PLA_RULES_RULE_H
#define PLA_RULES_RULE_H

#include "graph/loss.h"
#include "graph/pass.h"
#include "optim/optimizer.h"

enum { PLA_MOST_OPTIONS = 16, PLA_MOST_WEIGHTS = PLA_MOST_NODES * PLA_MOST_PARAMETERS };

/* The step being written. */
typedef struct {
    pla_net net;
    pla_program *program;
    pla_tensor input, target;
    int output;                       /* the last site; the input is site 0 */
    double options[PLA_MOST_OPTIONS]; /* the rule's, in the order of its table */

    /* The primitives' own. */
    const pla_loss *loss;
    const pla_optimizer *optimizer;
    uint64_t seed;
    pla_feedback feedback[PLA_MOST_WEIGHTS];
    pla_tensor changes[PLA_MOST_WEIGHTS];
    pla_update updates[PLA_MOST_WEIGHTS];
    pla_view kept[PLA_MOST_WEIGHTS]; /* the tensors that the rule owns */
    size_t kept_count;
    pla_arena *memory; /* which holds them */
} pla_step;

typedef struct {
    pla_rule_info info;
    unsigned needs; /* of every op */
    double epsilon; /* for the optimiser: well below the smallest changes that the rule makes */
    void (*write)(pla_step *step);
} pla_rule;

/* ---- The primitives, with pla_forward, pla_moved and pla_predict_change ---- */

/* The error at the output for this prediction. */
pla_tensor pla_output_error(pla_step *step, pla_tensor prediction);

/* The same, and its loss is the step's: call it once, with the forward pass's prediction. */
pla_tensor pla_observe(pla_step *step, pla_tensor prediction);

/* From here on, errors go back through fixed random matrices instead of the weights' transposes. */
void pla_use_random_feedback(pla_step *step);

/* Sends `error` from `site` to the site before it, and adds it to `errors` there. */
void pla_send_back(pla_step *step, const pla_pass *pass, int site, pla_tensor error,
                   pla_tensors *errors);

/* Adds to the changes of the weights that predict `site`. */
void pla_accumulate(pla_step *step, const pla_pass *pass, int site, pla_tensor error);

/* Hands the accumulated changes to the optimiser. */
void pla_apply(pla_step *step);

/* ---- The table of rules ---- */

/* Finds the rule (NULL names the default), and reads its settings into `values`. */
pla_status pla_choose_rule(const char *name, const char *const *settings, const pla_rule **rule,
                           double values[PLA_MOST_OPTIONS], pla_error *error);

/* Refuses, with the reason, a graph that lacks something the rule needs. */
pla_status pla_check_needs(const pla_rule *rule, const pla_graph *graph, pla_error *error);

/* The step of backpropagation, for the rules that differ only in what carries the error. */
void pla_write_backward_sweep(pla_step *step);

#endif
