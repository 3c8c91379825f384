/* Prediction. */
#ifndef PLASTICA_PREDICT_H
#define PLASTICA_PREDICT_H

#include "train.h"

typedef struct pla_predictor pla_predictor;

typedef struct {
    int threads;
    const char *device;
} pla_predict_options;

/* A workspace for running `model`, which must outlive it. It sees later changes to the weights. */
PLA_API pla_status pla_predictor_create(const pla_model *model, const pla_predict_options *options,
                                        pla_predictor **predictor, pla_error *error);

/* Fills `outputs` [pla_data_rows, pla_model_outputs]. `remarks` may be NULL. */
PLA_API pla_status pla_predict(pla_predictor *predictor, const pla_data *data, double *outputs,
                               pla_remarks *remarks, pla_error *error);

/* The same for an array, which saves making a data set of it. */
PLA_API pla_status pla_predict_array(pla_predictor *predictor, const pla_array *inputs,
                                     double *outputs, pla_error *error);
PLA_API pla_status pla_evaluate(pla_predictor *predictor, const pla_data *data, pla_score *score,
                                pla_error *error);
PLA_API void pla_predictor_free(pla_predictor *predictor);

#endif
