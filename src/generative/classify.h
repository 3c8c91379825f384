/* What a predictor does with a generative model. */
#ifndef PLA_GENERATIVE_CLASSIFY_H
#define PLA_GENERATIVE_CLASSIFY_H

#include "model/score.h"

/* Fills `outputs` [examples, classes]; or, if there is a `scorer`, adds each example to that, with
 * its energy under its own class as its loss. */
pla_status pla_classify(pla_settler *settler, const pla_examples *examples, double *outputs,
                        pla_scorer *scorer, pla_error *error);

#endif
