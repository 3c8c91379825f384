#include "program/cuda/plan.h"

#include <stdlib.h>

#include "base/status.h"

pla_status pla_gpu_plan_make(pla_gpu_plan *plan, int processors, pla_error *error) {
    pla_gpu_unroll(&plan->program);
    if (!plan->program.out_of_memory)
        PLA_TRY(pla_gpu_lower(plan, error));
    bool made = !plan->program.out_of_memory && pla_gpu_form_stages(plan) &&
                pla_gpu_lay_out(plan) && pla_gpu_form_launches(plan, processors) &&
                pla_gpu_write_kernels(plan);
    return made ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

void pla_gpu_plan_free(pla_gpu_plan *plan) {
    pla_program_free(&plan->program);
    free(plan->stages);
    free(plan->launches);
    free(plan->offsets);
    for (int i = 0; i < plan->kernel_count; i++)
        free(plan->sources[i]);
    free(plan->sources);
}
