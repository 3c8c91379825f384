/* What the file of a dictionary or an encoder holds, as JSON. */
#ifndef CLI_SPARSE_DESCRIPTION_H
#define CLI_SPARSE_DESCRIPTION_H

#include <jansson.h>
#include <plastica.h>

/* Its members are plain values, or objects of them. Release it with json_decref. */
pla_status describe_dictionary_file(const char *path, json_t **description, pla_error *error);
pla_status describe_encoder_file(const char *path, json_t **description, pla_error *error);

#endif
