/* Scoring data that has been transformed already. */
#ifndef PLA_MODEL_PREDICTOR_H
#define PLA_MODEL_PREDICTOR_H

#include "data/transform.h"

pla_status pla_evaluate_examples(pla_predictor *predictor, const pla_examples *examples,
                                 pla_score *score, pla_error *error);

#endif
