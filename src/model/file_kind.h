/* What the safetensors files of dictionaries and encoders share: a format with a version, and
 * records as JSON text. */
#ifndef PLA_MODEL_FILE_KIND_H
#define PLA_MODEL_FILE_KIND_H

#include "model/safetensors.h"

typedef struct {
    const char *format, *noun;
    int version; /* the newest */
    pla_status (*read)(const pla_safetensors *stored, void *result, pla_error *error);
} pla_file_kind;

/* Whether the file says that it is of this kind. */
bool pla_is_file_of_kind(const char *path, const pla_file_kind *kind);

/* Checks the format and its version, and then reads. A failure names `path`. */
pla_status pla_load_file_of_kind(const char *path, const pla_file_kind *kind, void *result,
                                 pla_error *error);

/* NULL if there is none. */
const char *pla_metadata_text(const pla_safetensors *stored, const char *key);

/* `record` as a string for the metadata. Releases it. NULL if it is, or if memory ran out. */
json_t *pla_record_as_text(json_t *record);

#endif
