/* Scoring a model on data, and telling the result. */
#ifndef CLI_SCORE_H
#define CLI_SCORE_H

#include <jansson.h>
#include <plastica.h>

/* `path` is where `data` came from. */
pla_status score_model(const pla_model *model, const pla_data *data, const char *path,
                       pla_predict_options where, pla_score *score, pla_error *error);

/* One line of standard output. `part` is "test", "validation", "training", or NULL. */
void score_print(const pla_model *model, const pla_score *score, const char *part, double seconds);

/* NULL if memory ran out. */
json_t *score_to_json(const pla_model *model, const pla_score *score, double seconds);

/* Warns on standard error of what the model had to work around in `path`. */
void remarks_print(const pla_remarks *remarks, const char *path);

#endif
