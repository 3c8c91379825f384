/* The algorithm is the first in cuDNN's own ranking that gives the same bits each time and needs no
 * tensor cores. Timing them instead would let the choice, and so the bits, differ between runs. */
#include "program/cuda/cudnn.h"

#include <cudnn.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libcudnn.so.9"
#define MOST_WORKSPACE ((size_t)1 << 30)
#define LEAST_WORKSPACE ((size_t)1 << 24) /* as a smaller batch may need more than the full one */

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(Create) X(Destroy) X(SetStream) X(GetErrorString)                                            \
    X(CreateTensorDescriptor) X(SetTensor4dDescriptor) X(DestroyTensorDescriptor)                  \
    X(CreateFilterDescriptor) X(SetFilter4dDescriptor) X(DestroyFilterDescriptor)                  \
    X(CreateConvolutionDescriptor) X(SetConvolution2dDescriptor) X(SetConvolutionMathType)         \
    X(DestroyConvolutionDescriptor)                                                                \
    X(GetConvolutionForwardAlgorithm_v7) X(ConvolutionForward)                                     \
    X(GetConvolutionBackwardDataAlgorithm_v7) X(ConvolutionBackwardData)                           \
    X(GetConvolutionBackwardFilterAlgorithm_v7) X(ConvolutionBackwardFilter)
// clang-format on

enum { PICTURE, WEIGHT, ERROR };
enum { RANKED = 16 };

struct pla_cudnn {
#define X(name) __typeof__(cudnn##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    FUNCTIONS(X)
#undef X
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t picture, result;
    cudnnFilterDescriptor_t weight;
    cudnnConvolutionDescriptor_t window;
    char *workspace;
    size_t room;
};

typedef struct {
    int algorithm; /* negative if none will do */
    size_t workspace;
} choice;

static pla_status checked(const pla_cudnn *c, cudnnStatus_t result, const char *function,
                          pla_error *error) {
    if (result == CUDNN_STATUS_SUCCESS)
        return PLA_OK;
    bool no_room = result == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                   result == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    return PLA_FAIL(error, no_room ? PLA_ERROR_MEMORY : PLA_ERROR_SYSTEM, "cuda: %s (in cudnn%s)",
                    c->GetErrorString(result), function);
}

#define CUDNN(function, ...) PLA_TRY(checked(c, c->function(__VA_ARGS__), #function, error))

static bool find(void *library, const char *name, void *function) {
    void *symbol = library ? dlsym(library, name) : NULL;
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* Like this module, the library is never closed. */
static bool load(pla_cudnn *c) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
#define X(name) find(library, "cudnn" #name, &c->name) &&
    return FUNCTIONS(X) true;
#undef X
}

pla_status pla_cudnn_start(CUstream stream, pla_cudnn **cudnn, pla_error *error) {
    pla_cudnn *c = *cudnn = calloc(1, sizeof *c);
    if (!c)
        return PLA_OUT_OF_MEMORY(error);
    if (!load(c))
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, PLA_NO_CUDNN, dlerror());
    CUDNN(Create, &c->handle);
    CUDNN(SetStream, c->handle, stream);
    CUDNN(CreateTensorDescriptor, &c->picture);
    CUDNN(CreateTensorDescriptor, &c->result);
    CUDNN(CreateFilterDescriptor, &c->weight);
    CUDNN(CreateConvolutionDescriptor, &c->window);
    return PLA_OK;
}

void pla_cudnn_free(pla_cudnn *c) {
    if (!c)
        return;
    if (c->window)
        (void)c->DestroyConvolutionDescriptor(c->window);
    if (c->weight)
        (void)c->DestroyFilterDescriptor(c->weight);
    if (c->result)
        (void)c->DestroyTensorDescriptor(c->result);
    if (c->picture)
        (void)c->DestroyTensorDescriptor(c->picture);
    if (c->handle)
        (void)c->Destroy(c->handle);
    pla_gpu_free(c->workspace);
    free(c);
}

static pla_status describe(pla_cudnn *c, const pla_call *call, int batch, pla_error *error) {
    const pla_slide down = call->window.down, across = call->window.across;
    const int channels = call->window.channels, filters = call->times;
    CUDNN(SetTensor4dDescriptor, c->picture, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, batch, channels,
          down.size, across.size);
    CUDNN(SetTensor4dDescriptor, c->result, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, batch, filters,
          down.places, across.places);
    CUDNN(SetFilter4dDescriptor, c->weight, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, filters, channels,
          down.taps, across.taps);
    CUDNN(SetConvolution2dDescriptor, c->window, down.before, across.before, down.stride,
          across.stride, down.dilation, across.dilation, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    CUDNN(SetConvolutionMathType, c->window, CUDNN_FMA_MATH); /* float32, not TF32 */
    return PLA_OK;
}

/* The three directions list their algorithms in structs that differ only in name. */
#define RANK(type, function, first, second, sought)                                                \
    type ranked[RANKED];                                                                           \
    int count;                                                                                     \
    CUDNN(function, c->handle, first, second, c->window, sought, RANKED, &count, ranked);          \
    for (const type *one = ranked + count; one-- > ranked;)                                        \
        if (one->status == CUDNN_STATUS_SUCCESS && one->determinism == CUDNN_DETERMINISTIC &&      \
            one->mathType != CUDNN_TENSOR_OP_MATH && one->memory <= room)                          \
            *best = (choice) {                                                                     \
                (int)one->algo, one->memory                                                        \
            }

static pla_status choose(pla_cudnn *c, const pla_call *call, int batch, size_t room, choice *best,
                         pla_error *error) {
    PLA_TRY(describe(c, call, batch, error));
    *best = (choice){.algorithm = -1};
    if (!call->in[ERROR]) {
        RANK(cudnnConvolutionFwdAlgoPerf_t, GetConvolutionForwardAlgorithm_v7, c->picture,
             c->weight, c->result);
    } else if (!call->in[PICTURE]) {
        RANK(cudnnConvolutionBwdDataAlgoPerf_t, GetConvolutionBackwardDataAlgorithm_v7, c->weight,
             c->result, c->picture);
    } else {
        RANK(cudnnConvolutionBwdFilterAlgoPerf_t, GetConvolutionBackwardFilterAlgorithm_v7,
             c->picture, c->result, c->weight);
    }
    if (best->algorithm >= 0)
        return PLA_OK;
    return PLA_FAIL(error, PLA_ERROR_OPTION,
                    "cuda cannot run this step: cuDNN has no repeatable algorithm for a window of "
                    "%d x %d on %d channels at a batch of %d",
                    call->window.down.taps, call->window.across.taps, call->window.channels, batch);
}

pla_status pla_cudnn_expect(pla_cudnn *c, const pla_call *call, int batch, pla_error *error) {
    choice best;
    PLA_TRY(choose(c, call, batch, MOST_WORKSPACE, &best, error));
    size_t wanted = best.workspace > LEAST_WORKSPACE ? best.workspace : LEAST_WORKSPACE;
    if (wanted <= c->room)
        return PLA_OK;
    pla_gpu_free(c->workspace);
    c->room = wanted;
    return pla_gpu_allocate(wanted, "cuDNN", &c->workspace, error);
}

pla_status pla_cudnn_launch(pla_cudnn *c, const pla_call *call, int batch,
                            float *const planes[PLA_INPUTS], pla_error *error) {
    choice best;
    PLA_TRY(choose(c, call, batch, c->room, &best, error));
    const float one = 1, zero = 0;
    if (!call->in[ERROR])
        CUDNN(ConvolutionForward, c->handle, &one, c->picture, planes[PICTURE], c->weight,
              planes[WEIGHT], c->window, (cudnnConvolutionFwdAlgo_t)best.algorithm, c->workspace,
              c->room, &zero, c->result, planes[ERROR]);
    else if (!call->in[PICTURE])
        CUDNN(ConvolutionBackwardData, c->handle, &one, c->weight, planes[WEIGHT], c->result,
              planes[ERROR], c->window, (cudnnConvolutionBwdDataAlgo_t)best.algorithm, c->workspace,
              c->room, &zero, c->picture, planes[PICTURE]);
    else
        CUDNN(ConvolutionBackwardFilter, c->handle, &one, c->picture, planes[PICTURE], c->result,
              planes[ERROR], c->window, (cudnnConvolutionBwdFilterAlgo_t)best.algorithm,
              c->workspace, c->room, &zero, c->weight, planes[WEIGHT]);
    return PLA_OK;
}
