#include "model/file_kind.h"

#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "base/status.h"

const char *pla_metadata_text(const pla_safetensors *stored, const char *key) {
    return json_string_value(json_object_get(stored->metadata, key));
}

json_t *pla_record_as_text(json_t *record) {
    char *text = record ? json_dumps(record, JSON_COMPACT) : NULL;
    json_t *string = json_string(text);
    free(text);
    json_decref(record);
    return string;
}

static bool says_kind(const pla_safetensors *stored, const pla_file_kind *kind) {
    const char *format = pla_metadata_text(stored, "format");
    return format && strcmp(format, kind->format) == 0;
}

bool pla_is_file_of_kind(const char *path, const pla_file_kind *kind) {
    pla_safetensors stored;
    bool is = pla_safetensors_open(path, &stored, NULL) == PLA_OK && says_kind(&stored, kind);
    pla_safetensors_close(&stored);
    return is;
}

static pla_status check_format(const pla_safetensors *stored, const pla_file_kind *kind,
                               pla_error *error) {
    if (!says_kind(stored, kind))
        return PLA_FAIL(error, PLA_ERROR_DATA, "a safetensors file, but not a Plastica %s",
                        kind->noun);
    const char *text = pla_metadata_text(stored, "format_version");
    double version;
    if (!text || !pla_parse_number(text, '.', &version) || version < 1)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the format version is missing or damaged");
    if (version > kind->version)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s format %s is newer than this Plastica, which reads up to %d",
                        kind->noun, text, kind->version);
    return PLA_OK;
}

pla_status pla_load_file_of_kind(const char *path, const pla_file_kind *kind, void *result,
                                 pla_error *error) {
    pla_safetensors stored;
    pla_error cause;
    pla_status status = pla_safetensors_open(path, &stored, &cause);
    if (status == PLA_OK)
        status = check_format(&stored, kind, &cause);
    if (status == PLA_OK)
        status = kind->read(&stored, result, &cause);
    pla_safetensors_close(&stored);
    if (status == PLA_OK)
        return PLA_OK;
    status = status == PLA_ERROR_OPTION ? PLA_ERROR_DATA : status; /* it is the file's fault */
    return PLA_FAIL(error, status, "%s: %s", path, cause.message);
}
