#include "sparse/preparation.h"

#include <math.h>
#include <string.h>

#include "base/status.h"
#include "sparse/arrays.h"
#include "sparse/dictionary.h"

bool pla_lay_out_signals(pla_signal signals[PLA_BLOCK], int atoms, int length, pla_arena *memory) {
    ptrdiff_t signal_stride = pla_stride(length), code_stride = pla_stride(atoms + 1);
    float *x = pla_new_matrix(memory, 2 * PLA_BLOCK, signal_stride);
    float *values = pla_new_matrix(memory, PLA_BLOCK, code_stride);
    int32_t *indices = pla_arena_array(memory, PLA_BLOCK * (size_t)code_stride, sizeof *indices);
    for (int i = 0; x && values && indices && i < PLA_BLOCK; i++)
        signals[i] = (pla_signal){.x = x + i * signal_stride,
                                  .observed = x + (PLA_BLOCK + i) * signal_stride,
                                  .atoms = indices + i * code_stride,
                                  .values = values + i * code_stride};
    return x && values && indices;
}

pla_status pla_prepare_row(const pla_routines *routines, const pla_preparation *how,
                           const pla_array *signals, size_t row, pla_signal *scratch, float *out,
                           pla_error *error) {
    bool fits = routines->prepare(how, signals, row, 1, scratch) == 1;
    memcpy(out, scratch->x, (size_t)how->length * sizeof *out);
    for (int t = 0; fits && scratch->unit != 1 && t < how->length; t++)
        fits = isfinite(out[t] = (float)(out[t] * scratch->unit));
    return fits ? PLA_OK : pla_refuse_row(signals, row, "signal", how->missing, error);
}

pla_status pla_prepare_signals(const pla_framing *framing, const pla_array *signals,
                               float *prepared, float *means, float *scales, pla_error *error) {
    const size_t length = signals->columns;
    const pla_routines *routines;
    pla_framing checked = *framing;
    PLA_TRY(pla_check_shape(1, length, &checked, error));
    PLA_TRY(pla_check_columns(signals, length, "signals", "need", error));
    PLA_TRY(pla_choose_routines(&routines, error));
    const pla_preparation how = {(int)length, framing->centred, framing->normalised, false};
    pla_arena memory = {0};
    pla_signal scratch = {.x = pla_new_matrix(&memory, 1, pla_stride(how.length)),
                          .observed = pla_new_matrix(&memory, 1, pla_stride(how.length))};
    pla_status status = scratch.x && scratch.observed ? PLA_OK : PLA_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < signals->rows && status == PLA_OK; row++) {
        status =
            pla_prepare_row(routines, &how, signals, row, &scratch, prepared + row * length, error);
        if (means)
            means[row] = scratch.mean;
        if (scales)
            scales[row] = scratch.scale;
    }
    pla_arena_free(&memory);
    return status;
}
