#include "program/cuda/compile.h"

#include <nvrtc.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/pool.h"
#include "base/status.h"
#include "kernels/kernels.h"

/* The files that kernels include, as the build found them. */
static const struct {
    const char *name;
    const unsigned char *text;
} headers[] = {
    {"stddef.h", (const unsigned char *)""}, /* size_t is built in */
#include "embedded.inc"
};

static pla_status checked(nvrtcResult result, pla_error *error) {
    if (result == NVRTC_SUCCESS)
        return PLA_OK;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return PLA_OUT_OF_MEMORY(error);
    return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cuda: NVRTC failed: %s", nvrtcGetErrorString(result));
}

static pla_status report_log(nvrtcProgram program, pla_error *error) {
    size_t size;
    PLA_TRY(checked(nvrtcGetProgramLogSize(program, &size), error));
    char *log = malloc(size);
    if (!log)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = checked(nvrtcGetProgramLog(program, log), error);
    if (status == PLA_OK)
        status = PLA_FAIL(error, PLA_ERROR_SYSTEM, "cuda: the kernels do not compile: %s", log);
    free(log);
    return status;
}

static pla_status build(nvrtcProgram program, int architecture, char **code, pla_error *error) {
    char target[32];
    (void)snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    /* Denormals are flushed, as on the processor. */
    const char *const options[] = {target, "-ftz=true", "-std=c++17", "-minimal", "-w"};
    if (nvrtcCompileProgram(program, PLA_COUNT(options), options) != NVRTC_SUCCESS)
        return report_log(program, error);
    size_t size;
    PLA_TRY(checked(nvrtcGetCUBINSize(program, &size), error));
    *code = malloc(size);
    return *code ? checked(nvrtcGetCUBIN(program, *code), error) : PLA_OUT_OF_MEMORY(error);
}

static pla_status compile(const char *source, int architecture, char **code, pla_error *error) {
    const char *names[PLA_COUNT(headers)], *texts[PLA_COUNT(headers)];
    for (size_t i = 0; i < PLA_COUNT(headers); i++) {
        names[i] = headers[i].name;
        texts[i] = (const char *)headers[i].text;
    }
    nvrtcProgram program;
    PLA_TRY(checked(
        nvrtcCreateProgram(&program, source, "step.cu", PLA_COUNT(headers), texts, names), error));
    pla_status status = build(program, architecture, code, error);
    pla_status destroyed = checked(nvrtcDestroyProgram(&program), status == PLA_OK ? error : NULL);
    return status == PLA_OK ? destroyed : status;
}

typedef struct {
    char *const *sources;
    char **codes;
    int count, architecture;
    atomic_int next;
    atomic_bool failed;
    pla_error failure; /* the first */
} job;

static void compile_some(void *context, int thread) {
    (void)thread;
    job *j = context;
    pla_error error;
    for (int i; !j->failed && (i = j->next++) < j->count;)
        if (compile(j->sources[i], j->architecture, &j->codes[i], &error) != PLA_OK &&
            !atomic_exchange(&j->failed, true))
            j->failure = error;
}

pla_status pla_gpu_compile(char *const *sources, int count, int architecture, char **codes,
                           pla_error *error) {
    job j = {sources, codes, count, .architecture = architecture};
    pla_pool *pool =
        pla_pool_create(pla_least(pla_least(count, pla_available_threads()), PLA_MAX_THREADS));
    if (!pool)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = pla_pool_run(pool, compile_some, &j, error);
    pla_pool_free(pool);
    return j.failed ? PLA_FAIL(error, j.failure.status, "%s", j.failure.message) : status;
}
