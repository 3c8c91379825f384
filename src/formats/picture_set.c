/* Picture files as a data set: a folder for each class, or for prediction just the files. All are
 * brought to one size, and to colour if any has colour. Values run from 0 to 255. */
#include <math.h>

#include "formats/formats.h"
#include "formats/labelled.h"
#include "formats/picture.h"
#include "formats/resize.h"

enum { SAMPLE_PICTURES = 63, USUAL_MOST_SIDE = 128, COLOURS = 3, MOST_DEPTH = 16 };

typedef struct {
    pla_labelled rows;
    pla_skipped skipped;
    pla_stream *only; /* if the one picture is already open */
    size_t height, width, channels;
    bool fixed_channels; /* by the model */
    pla_type type;       /* floats, if bytes would lose precision */
    void *values;
    size_t resized;
} gallery;

/* ---- Finding the files ---- */

static pla_status add_pictures(gallery *job, const pla_folder *folder, const char *label,
                               int depth);

static pla_status add_subfolder(gallery *job, const pla_entry *entry, const char *label,
                                int depth) {
    pla_folder inner;
    size_t before = pla_labelled_rows(&job->rows) + job->skipped.count;
    PLA_TRY(pla_list_folder(entry->path, &job->rows.parts.memory, &inner, job->rows.error));
    PLA_TRY(add_pictures(job, &inner, label, depth));
    if (pla_labelled_rows(&job->rows) + job->skipped.count == before)
        pla_skip(&job->skipped, entry);
    return PLA_OK;
}

/* Below a class's own folder, a link to a folder could lead in a circle. */
static pla_status add_pictures(gallery *job, const pla_folder *folder, const char *label,
                               int depth) {
    for (const pla_entry *entry = folder->entries; entry < folder->entries + folder->count; entry++)
        if (entry->kind == PLA_PICTURE_FILE)
            PLA_TRY(pla_add_labelled(&job->rows, entry->path, label));
        else if (entry->kind == PLA_SUBFOLDER && !entry->link && depth < MOST_DEPTH)
            PLA_TRY(add_subfolder(job, entry, label, depth + 1));
        else
            pla_skip(&job->skipped, entry);
    return PLA_OK;
}

static pla_status add_classes(gallery *job, const pla_folder *folder) {
    for (const pla_entry *entry = folder->entries; entry < folder->entries + folder->count; entry++)
        if (entry->kind == PLA_SUBFOLDER)
            PLA_TRY(add_subfolder(job, entry, entry->name, 1));
        else
            pla_skip(&job->skipped, entry);
    return PLA_OK;
}

static pla_status find_pictures(gallery *job, const char *path, bool needs_no_classes) {
    pla_folder folder;
    pla_error *error = job->rows.error;
    PLA_TRY(pla_list_folder(path, &job->rows.parts.memory, &folder, error));
    PLA_TRY(add_classes(job, &folder));
    size_t loose = folder.of_kind[PLA_PICTURE_FILE];
    if (needs_no_classes &&
        loose > pla_labelled_rows(&job->rows)) { /* they have no classes, then */
        job->rows.names.size = job->rows.labels.size = job->rows.classes.size = 0;
        job->skipped.count = 0;
        return add_pictures(job, &folder, NULL, 0);
    }
    if (pla_labelled_rows(&job->rows) > 0)
        return PLA_OK;
    if (loose)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s has pictures, but no classes: put each class in a folder of its own",
                        path);
    return PLA_FAIL(error, PLA_ERROR_DATA,
                    "the folder %s has no IDX file train-images-idx3-ubyte[.gz], no CIFAR .bin "
                    "files, no folders of PNG or JPEG pictures and no .txt file for each class",
                    path);
}

/* ---- Their size ---- */

static pla_status load(const gallery *job, size_t row, pla_image *image) {
    pla_image_options options = {.channels = job->fixed_channels ? job->channels : 0};
    const char *path = ((const char *const *)job->rows.names.bytes)[row];
    return job->only ? pla_read_image(job->only, &options, image, job->rows.error)
                     : pla_image_read(path, &options, image, job->rows.error);
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t median(size_t *sizes, size_t count) {
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    return sizes[count / 2];
}

/* A sample of the pictures tells their depth and, unless it is set, their size. */
static pla_status survey(gallery *job) {
    size_t rows = pla_labelled_rows(&job->rows), heights[SAMPLE_PICTURES], widths[SAMPLE_PICTURES];
    size_t sampled = rows < SAMPLE_PICTURES ? rows : SAMPLE_PICTURES;
    for (size_t i = 0; i < sampled; i++) {
        pla_image image;
        PLA_TRY(load(job, i * rows / sampled, &image));
        heights[i] = image.height;
        widths[i] = image.width;
        job->type = image.bits > 8 ? PLA_FLOAT32 : job->type;
        pla_image_free(&image);
    }
    if (job->height)
        return PLA_OK;
    double height = (double)median(heights, sampled), width = (double)median(widths, sampled);
    double share = fmin(1, USUAL_MOST_SIDE / fmax(height, width));
    job->height = (size_t)fmax(1, round(height * share));
    job->width = (size_t)fmax(1, round(width * share));
    return PLA_OK;
}

/* For a model the values are floats, so that no picture depends on the others. */
static pla_status choose_size(gallery *job, const pla_read_options *options) {
    pla_error *error = job->rows.error;
    if (!options->model) {
        job->height = options->height ? options->height : options->width;
        job->width = options->width ? options->width : options->height;
        job->channels = 1;
        return survey(job);
    }
    pla_shape shape = pla_transform_input_shape(pla_model_transform(options->model));
    if (shape.kind != PLA_IMAGE || (shape.channels != 1 && shape.channels != COLOURS))
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s holds pictures, but the model was not trained on grey or colour ones",
                        job->rows.parts.origin);
    job->height = (size_t)shape.height;
    job->width = (size_t)shape.width;
    job->channels = (size_t)shape.channels;
    job->fixed_channels = true;
    job->type = PLA_FLOAT32;
    return PLA_OK;
}

/* ---- Their pixels ---- */

static void turn_to_colour(gallery *job, size_t rows) {
    size_t size = pla_type_size(job->type);
    char *values = job->values;
    for (size_t i = rows * job->height * job->width * COLOURS; i-- > 0;)
        memmove(values + i * size, values + i / COLOURS * size, size);
    job->channels = COLOURS;
}

static void store(gallery *job, size_t row, const pla_image *image) {
    size_t count = job->height * job->width * job->channels;
    bool spread = image->channels < job->channels;
    for (size_t i = 0; i < count; i++) {
        float value = UINT8_MAX * image->values[spread ? i / COLOURS : i];
        if (job->type == PLA_UINT8)
            ((uint8_t *)job->values)[row * count + i] = (uint8_t)(value + 0.5F);
        else
            ((float *)job->values)[row * count + i] =
                image->bits > 8 ? value : floorf(value + 0.5F);
    }
}

static pla_status add_pixels(gallery *job, size_t row) {
    pla_image image;
    PLA_TRY(load(job, row, &image));
    bool differs = image.height != job->height || image.width != job->width;
    bool fits = !differs || pla_resize(&image, job->height, job->width);
    job->resized += differs;
    if (image.channels > job->channels)
        turn_to_colour(job, row);
    if (fits)
        store(job, row, &image);
    pla_image_free(&image);
    return fits ? PLA_OK : PLA_OUT_OF_MEMORY(job->rows.error);
}

/* There is room for colour, which grey pictures never touch. */
static pla_status allocate(gallery *job) {
    pla_data *parts = &job->rows.parts;
    size_t rows = pla_labelled_rows(&job->rows);
    double columns = (double)job->height * (double)job->width;
    columns *= job->fixed_channels ? (double)job->channels : COLOURS;
    double bytes = (double)rows * columns * (double)pla_type_size(job->type);
    if (columns > PLA_MOST_COLUMNS)
        return PLA_FAIL(job->rows.error, PLA_ERROR_OPTION,
                        "pictures of %zu by %zu are too large: the most is %zu pixels", job->height,
                        job->width, PLA_MOST_COLUMNS / COLOURS);
    parts->inputs.values = job->values =
        bytes < pla_machine_memory() ? malloc((size_t)bytes) : NULL;
    if (job->values)
        return PLA_OK;
    return PLA_FAIL(job->rows.error, PLA_ERROR_MEMORY,
                    "out of memory: %zu pictures of %zu by %zu take %.3g GB; set a smaller size",
                    rows, job->height, job->width, bytes / 1e9);
}

static pla_status read_pixels(gallery *job, const pla_read_options *options) {
    pla_data *parts = &job->rows.parts;
    size_t rows = pla_labelled_rows(&job->rows);
    PLA_TRY(choose_size(job, options));
    PLA_TRY(allocate(job));
    for (size_t row = 0; row < rows; row++)
        PLA_TRY(add_pixels(job, row));
    parts->form = PLA_FORM_PICTURES;
    parts->shape =
        (pla_shape){PLA_IMAGE, (int)job->height, (int)job->width, .channels = (int)job->channels};
    parts->inputs =
        (pla_array){job->values, job->type, rows, job->height * job->width * job->channels};
    const char *skipped = pla_skipped_note(
        job->skipped, "only PNG and JPEG files in the folder of a class are read", &parts->memory);
    parts->note = job->resized == 0 ? skipped
                                    : pla_arena_print(&parts->memory,
                                                      "resized %zu of %zu pictures to %zux%zu%s%s",
                                                      job->resized, rows, job->height, job->width,
                                                      skipped ? "; " : "", skipped ? skipped : "");
    return PLA_OK;
}

pla_status pla_read_picture_folder(const char *path, const pla_read_options *options,
                                   pla_data **data, pla_error *error) {
    gallery job = {.rows = {.parts.origin = path, .error = error}};
    pla_status status = find_pictures(&job, path, options->model || options->unlabelled);
    if (status == PLA_OK)
        status = read_pixels(&job, options);
    return pla_finish_labelled(&job.rows, status, data);
}

pla_status pla_read_picture_file(pla_stream *stream, const pla_read_options *options,
                                 pla_data **data, pla_error *error) {
    if (!options->model)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s is one picture; to train, give a folder with a folder for each class",
                        stream->name);
    gallery job = {.rows = {.parts.origin = stream->name, .error = error}, .only = stream};
    const char *name = pla_arena_print(&job.rows.parts.memory, "%s", stream->name);
    pla_status status = name ? pla_add_labelled(&job.rows, name, NULL) : PLA_OUT_OF_MEMORY(error);
    if (status == PLA_OK)
        status = read_pixels(&job, options);
    return pla_finish_labelled(&job.rows, status, data);
}
