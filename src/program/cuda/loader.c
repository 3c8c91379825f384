/* The only part of the CUDA back end that is in the library itself. The rest is a module, loaded
 * when it is first asked for, so that the library needs neither the driver nor the toolkit. */
#include <dlfcn.h>
#include <string.h>

#include "base/status.h"
#include "program/runner.h"

/* It shares the library's private structs, and so must be of the same version. */
#define MODULE "libplastica-cuda-" PLA_VERSION ".so"

/* $ORIGIN is the folder of the library or program that this code is part of. */
static const char *const places[] = {"$ORIGIN/" MODULE, "$ORIGIN/" PLA_BIN_TO_LIB "/" MODULE,
                                     MODULE};

/* The module is never closed: CUDA's libraries do not survive being unloaded. */
static pla_status find_maker(pla_runner_maker **maker, pla_error *error) {
    pla_error why = {.message = MODULE " was not found; it is built where the CUDA toolkit is"};
    for (size_t i = 0; i < PLA_COUNT(places); i++) {
        void *module = dlopen(places[i], RTLD_NOW | RTLD_LOCAL);
        void *symbol = module ? dlsym(module, "pla_cuda_module_runner") : NULL;
        if (symbol) {
            memcpy(maker, &symbol, sizeof symbol);
            return PLA_OK;
        }
        const char *complaint = dlerror();
        if (complaint && !strstr(complaint, MODULE ": cannot open"))
            pla_report(&why, PLA_ERROR_SYSTEM, "it needs NVIDIA's driver, cuBLAS and NVRTC (%s)",
                       complaint);
    }
    return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cuda is not available: %s", why.message);
}

pla_runner_maker pla_cuda_runner;
pla_status pla_cuda_runner(pla_program *program, int threads, pla_runner **runner,
                           pla_error *error) {
    pla_runner_maker *maker;
    pla_status status = find_maker(&maker, error);
    if (status == PLA_OK)
        return maker(program, threads, runner, error);
    pla_program_free(program);
    return status;
}
