/* A model's description of itself, as JSON and in words. */
#ifndef CLI_DESCRIPTION_H
#define CLI_DESCRIPTION_H

#include <stdio.h>

#include <jansson.h>
#include <plastica.h>

/* Release it with json_decref. */
pla_status description_of(const pla_model *model, json_t **description, pla_error *error);

/* A member of `object`; "" or 0 where it has none. */
const char *text_at(const json_t *object, const char *key);
size_t count_at(const json_t *object, const char *key);

/* Whether it was trained on one long text. */
bool reads_text(const pla_model *model);

/* The name of the column that holds the classes. */
const char *description_class_column(const json_t *description);

/* How the columns were read, the task, and the network. A `brief` account cuts long lists. */
void description_print(FILE *stream, const json_t *description, bool brief);

/* Warns of classes and categories that the file at `path` spells in several letter cases. */
void description_warn_of_case(const json_t *description, const char *path);

#endif
