/* Scoring data that has been transformed already. */
#ifndef PLA_MODEL_PREDICTOR_H
#define PLA_MODEL_PREDICTOR_H

#include "data/transform.h"

pla_status pla_predictor_read(const pla_predictor *predictor, const pla_data *data,
                              bool with_targets, pla_examples *examples, pla_error *error);
pla_status pla_evaluate_examples(pla_predictor *predictor, const pla_examples *examples,
                                 pla_score *score, pla_error *error);

#endif
