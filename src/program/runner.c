/* The table of devices. */
#include "program/runner.h"

#include "base/names.h"
#include "program/simplify.h"

pla_runner_maker pla_cpu_runner, pla_cuda_runner;

static const pla_device devices[] = {{"cpu", pla_cpu_runner}, {"cuda", pla_cuda_runner}};

pla_status pla_find_device(const char *name, const pla_device **device, pla_error *error) {
    size_t index = 0;
    if (name)
        PLA_TRY(PLA_FIND_NAME("device", name, devices, &index, error));
    *device = &devices[index];
    return PLA_OK;
}

pla_status pla_runner_create(const pla_device *device, pla_program *program, int threads,
                             pla_runner **runner, pla_error *error) {
    *runner = NULL;
    pla_simplify(program);
    if (!program->out_of_memory)
        return device->create(program, threads, runner, error);
    pla_program_free(program);
    return PLA_OUT_OF_MEMORY(error);
}

void pla_runner_free(pla_runner *runner) {
    if (runner)
        runner->destroy(runner);
}
