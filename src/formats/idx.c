/* Folders of IDX files, as MNIST comes. A file is two zero bytes, a type, the number of axes, their
 * lengths as 32-bit numbers, and then the values, all big-endian. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/status.h"
#include "data/data.h"
#include "formats/binary.h"
#include "formats/formats.h"

static const struct {
    uint8_t code;
    char kind;
    size_t size;
} types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0b, 'i', 2},
             {0x0c, 'i', 4}, {0x0d, 'f', 4}, {0x0e, 'f', 8}};

static pla_status read_layout(pla_stream *stream, pla_layout *layout, pla_error *error) {
    uint8_t word[4];
    PLA_TRY(pla_stream_read(stream, word, sizeof word, error));
    for (size_t i = 0; i < PLA_COUNT(types); i++)
        if (word[2] == types[i].code)
            *layout = (pla_layout){.kind = types[i].kind, .size = types[i].size, .axes = word[3]};
    if (word[0] || word[1] || !layout->kind || layout->axes > PLA_MOST_AXES)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s is not an IDX file", stream->name);
    layout->big_endian = true;
    for (size_t axis = 0; axis < layout->axes; axis++) {
        PLA_TRY(pla_stream_read(stream, word, sizeof word, error));
        for (size_t i = 0; i < sizeof word; i++)
            layout->shape[axis] = layout->shape[axis] << 8 | word[i];
    }
    return PLA_OK;
}

typedef enum { IMAGES, LABELS } content;

static const char *part_name(bool test) {
    return test ? "t10k" : "train";
}

static bool find_file(const char *folder, bool test, content wanted, char path[PATH_MAX]) {
    static const char *const endings[] = {"", ".gz"};
    const char *slash = *folder && folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const char *mark = "-."; *mark; mark++)
        for (size_t i = 0; i < PLA_COUNT(endings); i++) {
            int length = snprintf(path, PATH_MAX, "%s%s%s-%s%cidx%d-ubyte%s", folder, slash,
                                  part_name(test), wanted == IMAGES ? "images" : "labels", *mark,
                                  wanted == IMAGES ? 3 : 1, endings[i]);
            struct stat about;
            if (length < PATH_MAX && stat(path, &about) == 0 && !S_ISDIR(about.st_mode))
                return true;
        }
    return false;
}

bool pla_idx_has_part(const char *folder, bool test) {
    char found[PATH_MAX];
    return find_file(folder, test, IMAGES, found);
}

static pla_status refuse_folder(const char *folder, bool test, const char *file, pla_error *error) {
    return PLA_FAIL(error, PLA_ERROR_DATA, "the folder %s has no IDX file %s-%s-ubyte[.gz]", folder,
                    part_name(test), file);
}

pla_status pla_read_idx(const char *folder, const pla_read_options *options, pla_data **data,
                        pla_error *error) {
    char images[PATH_MAX], labels[PATH_MAX];
    bool test = options->test_part;
    if (!find_file(folder, test, IMAGES, images))
        return refuse_folder(folder, test, "images-idx3", error);
    bool labelled = find_file(folder, test, LABELS, labels);
    if (!labelled && !options->model && !options->unlabelled)
        return refuse_folder(folder, test, "labels-idx1", error);
    if (options->target)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "%s is a folder of IDX files, which has its own labels and takes no target",
                        folder);
    pla_read_options arrays = *options;
    arrays.target = labelled ? labels : NULL;
    /* They never have their channels first, whatever a model's arrays had. */
    if (!arrays.layout || strcmp(arrays.layout, "pictures-channels-first") == 0)
        arrays.layout = "pictures";
    pla_stream stream;
    pla_status status = pla_stream_open(&stream, images, error);
    if (status == PLA_OK)
        status = pla_read_arrays(&stream, &arrays, read_layout, data, error);
    pla_stream_close(&stream);
    if (status == PLA_OK)
        (*data)->dense_by_default = (*data)->shape.kind == PLA_IMAGE;
    return status;
}
