/* Stands in for cudnn.c where the build finds no cudnn.h. */
#include "program/cuda/cudnn.h"

static pla_status refuse(pla_error *error) {
    return PLA_FAIL(error, PLA_ERROR_SYSTEM, PLA_NO_CUDNN,
                    "this build was made without its header");
}

pla_status pla_cudnn_start(CUstream stream, pla_cudnn **cudnn, pla_error *error) {
    (void)stream;
    *cudnn = NULL;
    return refuse(error);
}

void pla_cudnn_free(pla_cudnn *cudnn) {
    (void)cudnn;
}

pla_status pla_cudnn_expect(pla_cudnn *cudnn, const pla_call *call, int batch, pla_error *error) {
    (void)cudnn, (void)call, (void)batch;
    return refuse(error);
}

pla_status pla_cudnn_launch(pla_cudnn *cudnn, const pla_call *call, int batch,
                            float *const planes[PLA_INPUTS], pla_error *error) {
    (void)cudnn, (void)call, (void)batch, (void)planes;
    return refuse(error);
}
