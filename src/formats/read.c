/* Telling a file's format, by its content and not by its name. */
#include <string.h>
#include <sys/stat.h>

#include "base/status.h"
#include "data/data.h"
#include "formats/formats.h"

#define TASK_PREFIX "task:"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* Files that people try, and what to tell them. */
static const struct {
    const char *magic;
    size_t size;
    const char *advice;
} foreign[] = {
    {MAGIC("PK\x03\x04"), "is a zip archive, such as .npz or .xlsx; save each array with "
                          "numpy.save, or the sheet as CSV"},
    {MAGIC("\0\0\x08"), "is an IDX file; give the folder that holds the images and the labels"},
    {MAGIC("\xff\xfe"), "is UTF-16 text; save it as UTF-8"},
    {MAGIC("\xfe\xff"), "is UTF-16 text; save it as UTF-8"},
};

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static pla_status read_file(pla_stream *stream, const pla_read_options *options, pla_data **data,
                            pla_error *error) {
    for (size_t i = 0; i < PLA_COUNT(foreign); i++)
        if (pla_stream_starts_with(stream, foreign[i].magic, foreign[i].size))
            return PLA_FAIL(error, PLA_ERROR_DATA, "%s %s", stream->name, foreign[i].advice);
    /* A file that is named as NumPy's, but is not, gets that reader's refusal. */
    if (pla_stream_starts_with(stream, MAGIC(PLA_NPY_MAGIC)) || ends_with(stream->name, ".npy"))
        return pla_read_npy(stream, options, data, error);
    return pla_read_table(stream, options, data, error);
}

static pla_status read_path(const char *path, const pla_read_options *options, pla_data **data,
                            pla_error *error) {
    if (strncmp(path, TASK_PREFIX, strlen(TASK_PREFIX)) == 0)
        return pla_data_from_task(path + strlen(TASK_PREFIX), data, error);
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
        return pla_read_idx(path, options, data, error);
    pla_stream stream;
    pla_status status = pla_stream_open(&stream, path, error);
    if (status == PLA_OK)
        status = read_file(&stream, options, data, error);
    pla_stream_close(&stream);
    return status;
}

static pla_status weigh(pla_data *data, pla_error *error) {
    if (!pla_is_table(data))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "%s is not a table, and has no column of weights",
                        data->origin);
    return data->table.weight == PLA_NO_COLUMN ? PLA_OK : pla_data_weigh_by_column(data, error);
}

pla_status pla_data_read(const char *path, const pla_read_options *options, pla_data **data,
                         pla_error *error) {
    const pla_read_options chosen = options ? *options : (pla_read_options){0};
    *data = NULL;
    PLA_TRY(read_path(path, &chosen, data, error));
    pla_status status = chosen.weight ? weigh(*data, error) : PLA_OK;
    if (status != PLA_OK) {
        pla_data_free(*data);
        *data = NULL;
    }
    return status;
}
