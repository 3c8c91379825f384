/* The only part of the CUDA back end that is in the library itself. The rest is a module, loaded
 * when it is first asked for, so that the library needs neither the driver nor the toolkit. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/status.h"
#include "program/runner.h"

/* It shares the library's private structs, and so must be of the same version. */
#define MODULE "libplastica-cuda-" PLA_VERSION ".so"

/* The path of the module, if it lies in `folder` as seen from `file`. dlopen's own $ORIGIN goes
 * wrong under sanitizers and profilers. */
static bool path_from(const char *file, const char *folder, char path[PATH_MAX]) {
    if (!file || file[0] != '/')
        return false;
    int length = (int)(strrchr(file, '/') - file);
    return snprintf(path, PATH_MAX, "%.*s/%s/" MODULE, length, file, folder) < PATH_MAX &&
           access(path, F_OK) == 0;
}

/* Beside this library, beside this program, or in the libraries' folder of its installation. */
static bool find_nearby(char path[PATH_MAX]) {
    static const char anchor = 0;
    Dl_info library;
    if (dladdr(&anchor, &library) && path_from(library.dli_fname, ".", path))
        return true;
    char program[PATH_MAX];
    return realpath("/proc/self/exe", program) &&
           (path_from(program, ".", path) || path_from(program, PLA_BIN_TO_LIB, path));
}

/* The module is never closed: CUDA's libraries do not survive being unloaded. */
static pla_status find_maker(pla_runner_maker **maker, pla_error *error) {
    char path[PATH_MAX];
    void *module = dlopen(find_nearby(path) ? path : MODULE, RTLD_NOW | RTLD_LOCAL);
    void *symbol = module ? dlsym(module, "pla_cuda_module_runner") : NULL;
    if (!symbol)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM,
                        "cuda is not available: it needs a build with the CUDA toolkit, and "
                        "NVIDIA's driver (%s)",
                        dlerror());
    memcpy(maker, &symbol, sizeof symbol);
    return PLA_OK;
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
