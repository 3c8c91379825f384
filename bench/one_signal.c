/* bench-one-signal DICTIONARY SIGNALS: codes the float32 signals of a raw file one at a time, as a
 * program with a deadline would, and writes the seconds that each took as raw doubles. */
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

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[2], "rb") : NULL;
    pla_dictionary *dictionary = NULL;
    pla_coder *coder = NULL;
    pla_error error = {.message = "usage: bench-one-signal DICTIONARY SIGNALS"};
    bool done = file && pla_dictionary_load(arguments[1], &dictionary, &error) == PLA_OK &&
                pla_coder_create(dictionary, &(pla_coder_options){.threads = 1}, &coder, &error) ==
                    PLA_OK &&
                time_each(coder, pla_dictionary_about(dictionary)->length, file, &error) == PLA_OK;
    if (!done)
        (void)fprintf(stderr, "%s\n", error.message);
    pla_coder_free(coder);
    pla_dictionary_free(dictionary);
    if (file)
        (void)fclose(file);
    return !done;
}
