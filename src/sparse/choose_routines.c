/* Picks the build of vector/ that matches the kernels in use. */
#include "base/names.h"
#include "sparse/solver.h"

extern const pla_routines pla_routines_avx512, pla_routines_avx2, pla_routines_neon,
    pla_routines_baseline;

pla_status pla_choose_routines(const pla_routines **routines, pla_error *error) {
    static const struct {
        const char *name;
        const pla_routines *routines;
    } sets[] = {
#if defined(__x86_64__)
        {"avx512", &pla_routines_avx512},
        {"avx2", &pla_routines_avx2},
#elif defined(__aarch64__)
        {"neon", &pla_routines_neon},
#endif
        {"baseline", &pla_routines_baseline},
    };
    const char *name;
    size_t chosen;
    PLA_TRY(pla_instruction_set(&name, error));
    PLA_TRY(PLA_FIND_NAME("instruction set", name, sets, &chosen, error));
    *routines = sets[chosen].routines;
    return PLA_OK;
}
