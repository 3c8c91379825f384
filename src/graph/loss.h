/* Losses: how the network's last value is read as an answer, and how wrong that answer is. */
#ifndef PLA_GRAPH_LOSS_H
#define PLA_GRAPH_LOSS_H

#include "program/program.h"

typedef struct {
    const char *name;
    bool normalises; /* the formulas see the log-softmax of the prediction */
    bool for_classes;
    pla_formula answer, error, value;
} pla_loss;

pla_status pla_find_loss(const char *name, const pla_loss **loss, pla_error *error);

/* Probabilities, or values. */
pla_tensor pla_loss_answer(const pla_loss *loss, pla_program *program, pla_tensor prediction);

/* The descent direction at the prediction: target − answer. With `tally`, the loss is counted. */
pla_tensor pla_loss_error(const pla_loss *loss, pla_program *program, pla_tensor prediction,
                          pla_tensor target, bool tally);

#endif
