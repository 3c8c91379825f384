/* plastica encode: the sparse codes of signals, a chunk at a time. */
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "codes.h"
#include "coding.h"
#include "failure.h"
#include "output.h"
#include "print.h"
#include "source.h"

enum { ALPHA_SAMPLE = 4096 };

typedef struct {
    const char *data_path;
    coding asked;
    pla_signal_options reading;
    bool json;
    pla_dictionary *dictionary;
    pla_coder *coder;
    code_output out;
    double seconds;
} encoding;

/* `sample` is to find alpha on. */
static pla_status create_coder(encoding *job, const pla_array *sample, pla_error *error) {
    pla_coder_options *options = &job->asked.options;
    if (job->asked.nonzeros > 0) {
        double alpha;
        TRY(pla_find_alpha(job->dictionary, options, sample, job->asked.nonzeros, &alpha, error));
        options->alpha = alpha;
        if (!job->json)
            print_line(stderr, "alpha %.6g", alpha);
    }
    return pla_coder_create(job->dictionary, options, &job->coder, error);
}

/* A file can be read twice, and gives a fair sample. A pipe gives only its first chunk. */
static pla_status prepare_coder(encoding *job, pla_error *error) {
    if (job->asked.nonzeros == 0)
        return create_coder(job, NULL, error);
    if (strcmp(job->data_path, "-") == 0 || output_is_stream(job->data_path))
        return PLA_OK;
    pla_array sample;
    TRY(source_sample((const char *const[]){job->data_path, NULL}, &job->reading, ALPHA_SAMPLE, 0,
                      &sample, &(pla_origin){0}, error));
    pla_status status = create_coder(job, &sample, error);
    free((void *)sample.values);
    return status;
}

static pla_status encode_chunk(const pla_array *signals, void *context, pla_error *error) {
    encoding *job = context;
    if (!job->coder)
        TRY(create_coder(job, signals, error));
    double started = clock_seconds();
    TRY(about_data(job->data_path, pla_encode(job->coder, signals, &job->out.chunk, error), error));
    job->seconds += clock_seconds() - started;
    return codes_add(&job->out, signals->rows, error);
}

static pla_status report(const encoding *job, pla_error *error) {
    const pla_coder_options *options = &job->asked.options;
    source_print_notes(&job->out.origin);
    if (job->json)
        return codes_print_json(
            &job->out, job->seconds,
            json_pack("{s:s, s:o}", "solver", options->solver ? options->solver : "exact", "alpha",
                      coding_is_omp(&job->asked) ? json_null() : json_real(options->alpha)),
            error);
    codes_print(&job->out, job->seconds);
    return PLA_OK;
}

static pla_status encode(encoding *job, const command_line *line, pla_error *error) {
    if (job->json && !job->out.paths[CODES_FILE])
        return WRONG_CALL(error, "--json takes standard output, so the codes need -o FILE");
    TRY(source_dictionary(line->operands[0], &job->dictionary, error));
    const pla_dictionary_facts *about = pla_dictionary_about(job->dictionary);
    TRY(coding_settle(&job->asked, job->dictionary, error));
    source_fit(&job->reading, job->dictionary);
    job->asked.options.missing = job->reading.missing;
    size_t chunk = source_chunk(about->length, about->atoms);
    TRY(codes_open(&job->out, line->operands, line->operand_count, about->atoms, chunk, true,
                   error));
    TRY(prepare_coder(job, error));
    TRY(pla_signals_scan(job->data_path, &job->reading, chunk, encode_chunk, job, &job->out.origin,
                         error));
    TRY(codes_commit(&job->out, error));
    return report(job, error);
}

static pla_status run(command_line *line, pla_error *error) {
    encoding job = {0};
    const option options[] = {
        CODES_OPTIONS(&job.out),
        CODING_OPTIONS(&job.asked,
                       "exact, ista, fista, cod or omp (default: the dictionary's, or exact)"),
        {"missing", NULL, read_flag, &job.reading.missing,
         "NaN and empty cells are entries that were not observed", 0},
        DEVICE_OPTION(&job.asked.options.device),
        HOP_OPTION(&job.reading),
        TABLE_OPTIONS(&job.reading),
        JSON_OPTION(&job.json),
        {0},
    };
    TRY(command_line_read(line, options, error));
    job.data_path = line->operands[1];
    pla_status status = encode(&job, line, error);
    pla_coder_free(job.coder);
    pla_dictionary_free(job.dictionary);
    codes_free(&job.out);
    return status;
}

const command encode_command = {
    .name = "encode",
    .summary = "Find the sparse codes of signals, of a picture or of a sound",
    .example = "plastica encode patches.safetensors photo.png --nonzeros 8 -o codes.npy",
    .operands = {"DICTIONARY", "DATA"},
    .run = run,
};
