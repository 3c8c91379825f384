/* bench-one-signal DICTIONARY|ENCODER SIGNALS: codes the float32 signals of a raw file one at a
 * time, as a program with a deadline would, and writes the seconds that each took as raw doubles.
 */
#include <plastica.h>
#include <stdlib.h>

#include "clock.h"

static pla_status time_each(pla_coder *coder, size_t length, FILE *file, pla_error *error) {
    float *signal = malloc(length * sizeof *signal);
    pla_status status = PLA_OK;
    while (signal && status == PLA_OK && fread(signal, sizeof *signal, length, file) == length) {
        pla_sparse_codes code;
        double start = seconds_on(CLOCK_MONOTONIC);
        status = pla_encode(coder, &(pla_array){signal, PLA_FLOAT32, 1, length},
                            &(pla_codes){.sparse = &code}, error);
        double seconds = seconds_on(CLOCK_MONOTONIC) - start;
        if (fwrite(&seconds, sizeof seconds, 1, stdout) != 1)
            break;
    }
    free(signal);
    return status;
}

typedef struct {
    pla_dictionary *dictionary;
    pla_encoder *encoder;
    pla_coder *coder;
    size_t length;
} owner;

static bool open_coder(const char *path, owner *made, pla_error *error) {
    const pla_coder_options options = {.threads = 1};
    if (pla_is_encoder_file(path)) {
        if (pla_encoder_load(path, &made->encoder, error) != PLA_OK)
            return false;
        made->length = pla_dictionary_about(pla_encoder_about(made->encoder)->dictionary)->length;
        return pla_encoder_coder(made->encoder, &options, &made->coder, error) == PLA_OK;
    }
    if (pla_dictionary_load(path, &made->dictionary, error) != PLA_OK)
        return false;
    made->length = pla_dictionary_about(made->dictionary)->length;
    return pla_coder_create(made->dictionary, &options, &made->coder, error) == PLA_OK;
}

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[2], "rb") : NULL;
    owner made = {0};
    pla_error error = {.message = "usage: bench-one-signal DICTIONARY|ENCODER SIGNALS"};
    bool done = file && open_coder(arguments[1], &made, &error) &&
                time_each(made.coder, made.length, file, &error) == PLA_OK;
    if (!done)
        (void)fprintf(stderr, "%s\n", error.message);
    pla_coder_free(made.coder);
    pla_encoder_free(made.encoder);
    pla_dictionary_free(made.dictionary);
    if (file)
        (void)fclose(file);
    return !done;
}
