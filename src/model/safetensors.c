#include "model/safetensors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/status.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie");

enum { MOST_HEADER_BYTES = 100000000 }; /* the format's own limit */
#define METADATA "__metadata__"

static json_int_t bytes_of(const pla_parameter_shape *shape) {
    return (json_int_t)shape->rows * shape->columns * (json_int_t)sizeof(float);
}

static json_t *entry_for(const pla_parameter_shape *shape, json_int_t start) {
    json_t *sizes = shape->bias ? json_pack("[i]", shape->columns)
                                : json_pack("[i,i]", shape->rows, shape->columns);
    return json_pack("{s:s, s:o, s:[I,I]}", "dtype", "F32", "shape", sizes, "data_offsets", start,
                     start + bytes_of(shape));
}

static char *header_for(json_t *metadata, pla_parameter_list list) {
    json_t *header = json_pack("{s:O}", METADATA, metadata);
    json_int_t start = 0;
    int failed = 0;
    for (int i = 0; i < list.count; i++) {
        const pla_parameter *weight = &list.items[i];
        failed |= json_object_set_new(header, weight->name, entry_for(&weight->shape, start));
        start += bytes_of(&weight->shape);
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

bool pla_safetensors_write(FILE *file, json_t *metadata, pla_parameter_list list,
                           const pla_view *weights) {
    char *header = header_for(metadata, list);
    uint64_t length = header ? (strlen(header) + 7) / 8 * 8 : 0; /* spaces align the tensors */
    errno = header ? EFBIG : ENOMEM;
    bool written = header && length <= MOST_HEADER_BYTES &&
                   fwrite(&length, sizeof length, 1, file) == 1 &&
                   fprintf(file, "%-*s", (int)length, header) > 0;
    free(header);
    for (const pla_view *w = weights; w < weights + list.count; w++)
        for (size_t r = 0; written && r < w->rows; r++)
            written =
                fwrite(w->values + r * w->stride, sizeof(float), w->columns, file) == w->columns;
    return written;
}

static pla_status read_bytes(FILE *file, void *to, size_t count, pla_error *error) {
    if (fread(to, 1, count, file) == count)
        return PLA_OK;
    return ferror(file) ? PLA_FAIL(error, PLA_ERROR_SYSTEM, "%s", strerror(errno))
                        : PLA_FAIL(error, PLA_ERROR_DATA, "the file is truncated");
}

static pla_status read_header(pla_safetensors *stored, size_t length, pla_error *error) {
    char *text = malloc(length);
    if (!text)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = read_bytes(stored->file, text, length, error);
    json_error_t fault;
    if (status == PLA_OK) {
        stored->header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &fault);
        if (*text != '{' || !json_is_object(stored->header))
            status = PLA_FAIL(error, PLA_ERROR_DATA, "the header is damaged at byte %d",
                              (int)sizeof(uint64_t) + fault.position);
    }
    free(text);
    stored->metadata = json_object_get(stored->header, METADATA);
    const char *key;
    json_t *value;
    json_object_foreach(stored->metadata, key, value) {
        if (!json_is_string(value))
            return PLA_FAIL(error, PLA_ERROR_DATA, "the metadata's '%.100s' is not text", key);
    }
    return status;
}

pla_status pla_safetensors_open(const char *path, pla_safetensors *stored, pla_error *error) {
    *stored = (pla_safetensors){.file = fopen(path, "rbe")};
    struct stat facts;
    if (!stored->file || fstat(fileno(stored->file), &facts) != 0)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return PLA_FAIL(error, PLA_ERROR_DATA, "not a model: it is not a regular file");
    if (facts.st_size == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "not a model: the file is empty");
    uint64_t length = 0;
    PLA_TRY(read_bytes(stored->file, &length, sizeof length, error));
    if (length < 2 || length > MOST_HEADER_BYTES)
        return PLA_FAIL(error, PLA_ERROR_DATA, "not a model: it is not a safetensors file");
    stored->start = sizeof length + length;
    if (stored->start > (uint64_t)facts.st_size)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the file is truncated within its header");
    stored->size = (uint64_t)facts.st_size - stored->start;
    return read_header(stored, (size_t)length, error);
}

static json_int_t start_of(const pla_safetensors *stored, const char *name) {
    json_t *range = json_object_get(json_object_get(stored->header, name), "data_offsets");
    return json_integer_value(json_array_get(range, 0));
}

static pla_status check_tensor(const pla_safetensors *stored, const pla_parameter *weight,
                               pla_error *error) {
    json_t *entry = json_object_get(stored->header, weight->name);
    if (!entry)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the tensor %s is missing", weight->name);
    json_int_t start = start_of(stored, weight->name);
    if (start < 0 || (uint64_t)start + (uint64_t)bytes_of(&weight->shape) > stored->size)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the file is truncated: %s lies past its end",
                        weight->name);
    json_t *expected = entry_for(&weight->shape, start);
    bool as_expected = json_equal(entry, expected);
    json_decref(expected);
    if (!as_expected)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "the tensor %s does not fit the net: its shape must be %d by %d, of F32",
                        weight->name, weight->shape.rows, weight->shape.columns);
    return PLA_OK;
}

typedef struct {
    json_int_t start, end;
    const char *name;
} extent;

static int by_start(const void *a, const void *b) {
    const extent *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static pla_status check_overlaps(const pla_safetensors *stored, pla_parameter_list list,
                                 pla_error *error) {
    extent *extents = calloc((size_t)list.count + 1, sizeof *extents);
    if (!extents)
        return PLA_OUT_OF_MEMORY(error);
    for (int i = 0; i < list.count; i++) {
        json_int_t start = start_of(stored, list.items[i].name);
        extents[i] = (extent){start, start + bytes_of(&list.items[i].shape), list.items[i].name};
    }
    qsort(extents, (size_t)list.count, sizeof *extents, by_start);
    pla_status status = PLA_OK;
    for (int i = 1; status == PLA_OK && i < list.count; i++)
        if (extents[i].start < extents[i - 1].end)
            status = PLA_FAIL(error, PLA_ERROR_DATA, "the file is damaged: %s overlaps %s",
                              extents[i].name, extents[i - 1].name);
    free(extents);
    return status;
}

pla_status pla_safetensors_check(const pla_safetensors *stored, pla_parameter_list list,
                                 pla_error *error) {
    uint64_t used = 0;
    for (int i = 0; i < list.count; i++) {
        PLA_TRY(check_tensor(stored, &list.items[i], error));
        used += (uint64_t)bytes_of(&list.items[i].shape);
    }
    PLA_TRY(check_overlaps(stored, list, error));
    if (used != stored->size)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "the file is damaged: %llu bytes belong to none of the net's tensors",
                        (unsigned long long)(stored->size - used));
    if (json_object_size(stored->header) != (size_t)list.count + 1)
        return PLA_FAIL(error, PLA_ERROR_DATA, "the file has tensors that are not the net's");
    return PLA_OK;
}

pla_status pla_safetensors_read(const pla_safetensors *stored, const pla_view *weight,
                                pla_error *error) {
    if (fseeko(stored->file, (off_t)stored->start + start_of(stored, weight->name), SEEK_SET) != 0)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "%s", strerror(errno));
    for (size_t r = 0; r < weight->rows; r++)
        PLA_TRY(read_bytes(stored->file, weight->values + r * weight->stride,
                           weight->columns * sizeof(float), error));
    return PLA_OK;
}

void pla_safetensors_close(pla_safetensors *stored) {
    if (stored->file)
        (void)fclose(stored->file);
    json_decref(stored->header);
}
