#include "formats/labelled.h"

pla_status pla_add_labelled(pla_labelled *rows, const char *name, const char *label) {
    PLA_TRY(pla_buffer_append(&rows->names, &name, sizeof name, rows->error));
    if (!label)
        return PLA_OK;
    size_t classes = rows->classes.size / sizeof label;
    if (classes == 0 || ((const char **)rows->classes.bytes)[classes - 1] != label) {
        PLA_TRY(pla_buffer_append(&rows->classes, &label, sizeof label, rows->error));
        classes++;
    }
    return pla_buffer_append(&rows->labels, &(int32_t){(int32_t)classes - 1}, sizeof(int32_t),
                             rows->error);
}

static void *keep(pla_buffer buffer, pla_arena *memory) {
    void *copy = pla_arena_array(memory, buffer.size, 1);
    return copy && buffer.size ? memcpy(copy, buffer.bytes, buffer.size) : copy;
}

static pla_status name_classes(pla_data *data, const char *const *classes, size_t count,
                               pla_error *error) {
    pla_error cause;
    if (pla_data_name_labels(data, classes, count, &cause) == PLA_OK)
        return PLA_OK;
    return PLA_FAIL(error, PLA_ERROR_DATA, "%s: %s", data->origin, cause.message);
}

pla_status pla_finish_labelled(pla_labelled *rows, pla_status status, pla_data **data) {
    pla_data *parts = &rows->parts;
    const char *const *classes = keep(rows->classes, &parts->memory);
    parts->row_names = keep(rows->names, &parts->memory);
    parts->owner = true;
    if (rows->labels.size)
        parts->targets = (pla_array){rows->labels.bytes, PLA_INT32, pla_labelled_rows(rows), 1};
    free(rows->names.bytes);
    free(rows->classes.bytes);
    if (status == PLA_OK && (!classes || !parts->row_names))
        status = PLA_OUT_OF_MEMORY(rows->error);
    if (status != PLA_OK) {
        pla_data_free_parts(parts);
        return status;
    }
    PLA_TRY(pla_data_create(parts, data, rows->error));
    size_t count = rows->classes.size / sizeof *classes;
    return count ? name_classes(*data, classes, count, rows->error) : PLA_OK;
}
