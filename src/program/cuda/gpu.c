#include "program/cuda/gpu.h"

#include <string.h>

enum { WORKSPACE_BYTES = 32 << 20 }; /* what cuBLAS asks for on the largest cards */

static const char *explained(CUresult result) {
    const char *text;
    return cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

pla_status pla_driver_status(CUresult result, const char *function, pla_error *error) {
    if (result == CUDA_SUCCESS)
        return PLA_OK;
    pla_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? PLA_ERROR_MEMORY : PLA_ERROR_SYSTEM;
    return PLA_FAIL(error, status, "cuda: %s (in %s)", explained(result), function);
}

pla_status pla_cublas_status(cublasStatus_t result, const char *function, pla_error *error) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return PLA_OK;
    pla_status status = result == CUBLAS_STATUS_ALLOC_FAILED ? PLA_ERROR_MEMORY : PLA_ERROR_SYSTEM;
    return PLA_FAIL(error, status, "cuda: %s (in %s)", cublasGetStatusString(result), function);
}

pla_status pla_gpu_open(pla_gpu *gpu, pla_error *error) {
    CUresult started = cuInit(0);
    if (started != CUDA_SUCCESS)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cuda is not available: %s", explained(started));
    PLA_DRIVER(cuDeviceGet, &gpu->device, 0);
    int major, minor;
    PLA_DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
               gpu->device);
    PLA_DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
               gpu->device);
    gpu->architecture = 10 * major + minor;
    PLA_DRIVER(cuDeviceGetAttribute, &gpu->processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
               gpu->device);
    PLA_DRIVER(cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
    return PLA_OK;
}

pla_status pla_gpu_enter(pla_gpu *gpu, pla_error *error) {
    PLA_DRIVER(cuCtxPushCurrent, gpu->context);
    return PLA_OK;
}

pla_status pla_gpu_leave(pla_gpu *gpu, pla_status status, pla_error *error) {
    CUresult finished = cuStreamSynchronize(gpu->stream), left = cuCtxPopCurrent(NULL);
    PLA_TRY(status);
    PLA_TRY(pla_driver_status(finished, "cuStreamSynchronize", error));
    return pla_driver_status(left, "cuCtxPopCurrent", error);
}

/* Here and wherever something is freed, a failure has no remedy and nobody to hear of it. */
void pla_gpu_close(pla_gpu *gpu) {
    if (gpu->cublas)
        (void)cublasDestroy(gpu->cublas);
    pla_gpu_free(gpu->workspace);
    if (gpu->stream)
        (void)cuStreamDestroy(gpu->stream);
    (void)cuCtxPopCurrent(NULL);
    (void)cuDevicePrimaryCtxRelease(gpu->device);
}

pla_status pla_gpu_start_cublas(pla_gpu *gpu, int workspaces, pla_error *error) {
    if (gpu->cublas)
        return PLA_OK;
    PLA_TRY(
        pla_gpu_allocate((size_t)workspaces * WORKSPACE_BYTES, "cuBLAS", &gpu->workspace, error));
    PLA_CUBLAS(cublasCreate, &gpu->cublas);
    PLA_CUBLAS(cublasSetMathMode, gpu->cublas, CUBLAS_DEFAULT_MATH); /* float32, not TF32 */
    PLA_CUBLAS(cublasSetStream, gpu->cublas, gpu->stream);
    return PLA_OK;
}

pla_status pla_gpu_use_workspace(pla_gpu *gpu, int which, pla_error *error) {
    PLA_CUBLAS(cublasSetWorkspace, gpu->cublas, gpu->workspace + (ptrdiff_t)which * WORKSPACE_BYTES,
               WORKSPACE_BYTES);
    return PLA_OK;
}

pla_status pla_gpu_allocate(size_t bytes, const char *what, char **memory, pla_error *error) {
    CUdeviceptr address = 0;
    CUresult result = cuMemAlloc(&address, bytes);
    memcpy(memory, &address, sizeof *memory);
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        return pla_driver_status(result, "cuMemAlloc", error);
    size_t left, total;
    PLA_DRIVER(cuMemGetInfo, &left, &total);
    return PLA_FAIL(error, PLA_ERROR_MEMORY,
                    "out of memory on the GPU: %s needs %zu MiB, and %zu of %zu are free", what,
                    bytes >> 20, left >> 20, total >> 20);
}

void pla_gpu_free(char *memory) {
    if (memory)
        (void)cuMemFree((CUdeviceptr)memory);
}

pla_status pla_gpu_copy(pla_gpu *gpu, void *to, const void *from, size_t bytes, pla_error *error) {
    PLA_DRIVER(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, gpu->stream);
    return PLA_OK;
}

pla_status pla_gpu_zero(pla_gpu *gpu, void *memory, size_t bytes, pla_error *error) {
    PLA_DRIVER(cuMemsetD8Async, (CUdeviceptr)memory, 0, bytes, gpu->stream);
    return PLA_OK;
}
