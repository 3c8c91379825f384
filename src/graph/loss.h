/* Losses: how the network's last value is read as an answer, and how wrong that answer is. */
#ifndef PLA_GRAPH_LOSS_H
#define PLA_GRAPH_LOSS_H

#include "program/expression.h"

typedef struct {
    const char *name;
    bool normalises; /* the formulas see the log-softmax of the prediction */
    bool for_classes;
    pla_formula answer, error, value;
    pla_custom custom; /* if it has a value, it takes the place of `error` and `value` */
} pla_loss;

/* A custom loss is made in `memory`. */
pla_status pla_find_loss(const char *name, pla_arena *memory, const pla_loss **loss,
                         pla_error *error);

/* Each is shaped like the prediction. Those that no one reads cost nothing. */
typedef struct {
    pla_tensor answer; /* probabilities, or values */
    pla_tensor error;  /* the descent direction at the prediction */
    pla_tensor value;  /* the terms of the loss */
} pla_verdict;

pla_verdict pla_loss_judge(const pla_loss *loss, pla_program *program, pla_tensor prediction,
                           pla_tensor target);

#endif
