#include "program/cuda/step.h"

#include <stdlib.h>

#include "program/cuda/compile.h"

enum { MOST_CHUNK_STEPS = 1024, CHUNK_FLOATS = 1 << 22 };

static size_t bytes_of(const pla_program *program, pla_tensor tensor) {
    const pla_tensor_info *info = &program->tensors[tensor];
    return (size_t)pla_rows_at(info, program->batch) * (size_t)pla_stride(info->columns) *
           sizeof(float);
}

static float *address_of(const pla_gpu_step *step, pla_tensor tensor) {
    return (float *)(step->memory + step->offsets[tensor]);
}

/* 0 if the program does not scatter. */
static size_t result_columns(const pla_program *program) {
    for (int i = 0; i < program->call_count; i++)
        if (program->calls[i].kind == PLA_CALL_SCATTER)
            return (size_t)pla_extent(program, &program->calls[i])->columns;
    return 0;
}

static size_t count_tallies(const pla_gpu_plan *plan) {
    size_t most = 1;
    for (int i = 0; i < plan->stage_count; i++) {
        const pla_gpu_stage *stage = &plan->stages[i];
        size_t blocks = stage->tallies ? pla_gpu_stage_blocks(plan, stage, plan->program.batch) : 0;
        most = blocks > most ? blocks : most;
    }
    return most * PLA_BLOCK_WARPS;
}

static pla_status lay_out(pla_gpu_step *step, pla_error *error) {
    const pla_program *program = &step->plan.program;
    step->offsets = calloc((size_t)program->tensor_count, sizeof *step->offsets);
    if (!step->offsets)
        return PLA_OUT_OF_MEMORY(error);
    size_t used = 0, batch = (size_t)program->batch, columns = result_columns(program);
    for (pla_tensor t = 0; t < program->tensor_count; t++)
        if (step->plan.in_memory[t])
            step->offsets[t] = pla_gpu_reserve(&used, bytes_of(program, t));

    size_t steps = (size_t)pla_least(MOST_CHUNK_STEPS, 1 + CHUNK_FLOATS / (batch * (columns + 1)));
    step->chunk_steps = steps;
    step->tally_count = count_tallies(&step->plan);
    size_t sources = pla_gpu_reserve(&used, PLA_SOURCE_COUNT * sizeof(pla_source)),
           rows = pla_gpu_reserve(&used, steps * batch * sizeof(uint32_t)),
           scalars = pla_gpu_reserve(&used, steps * PLA_FED_SCALARS * sizeof(float)),
           results = pla_gpu_reserve(&used, steps * batch * columns * sizeof(float)),
           tallies = pla_gpu_reserve(&used, step->tally_count * sizeof(double));

    PLA_TRY(pla_gpu_allocate(used, "this network at this batch", &step->memory, error));
    char *memory = step->memory;
    step->port = (pla_gpu_port){(pla_source *)(memory + sources),
                                (unsigned *)(memory + rows),
                                (float *)(memory + scalars),
                                (float *)(memory + results),
                                (double *)(memory + tallies),
                                address_of(step, step->plan.step),
                                program->batch};
    return pla_gpu_zero(&step->gpu, memory, used, error);
}

static pla_status load_kernels(pla_gpu_step *step, pla_error *error) {
    char *source = pla_gpu_write_kernels(&step->plan), *code;
    if (!source)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = pla_gpu_compile(source, step->gpu.architecture, &code, error);
    if (status == PLA_OK)
        status =
            pla_driver_status(cuModuleLoadData(&step->module, code), "cuModuleLoadData", error);
    free(code);
    free(source);
    return status;
}

pla_status pla_gpu_step_prepare(pla_gpu_step *step, pla_error *error) {
    PLA_DRIVER(cuStreamCreate, &step->gpu.stream, CU_STREAM_NON_BLOCKING);
    PLA_TRY(pla_gpu_lower(&step->plan, error));
    if (!pla_gpu_form_stages(&step->plan, step->gpu.processors))
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(lay_out(step, error));
    for (int i = 0; i < step->plan.stage_count; i++)
        if (step->plan.stages[i].kind == PLA_STAGE_CUBLAS)
            PLA_TRY(pla_gpu_start_cublas(&step->gpu, error));
    return load_kernels(step, error);
}

void pla_gpu_step_unload(pla_gpu_step *step) {
    if (step->module)
        (void)cuModuleUnload(step->module);
    pla_gpu_free(step->memory);
}

static bool is_written(const pla_program *program, pla_tensor tensor) {
    for (int i = 0; i < program->call_count; i++)
        if (program->calls[i].out == tensor)
            return true;
    return false;
}

pla_status pla_gpu_step_exchange(pla_gpu_step *step, bool fetch, pla_error *error) {
    const pla_program *program = &step->plan.program;
    for (pla_tensor t = 0; t < program->tensor_count; t++) {
        float *host = program->tensors[t].values, *device = address_of(step, t);
        if (host && step->plan.in_memory[t] && (!fetch || is_written(program, t)))
            PLA_TRY(pla_gpu_copy(&step->gpu, fetch ? host : device, fetch ? device : host,
                                 bytes_of(program, t), error));
    }
    return PLA_OK;
}

/* cuBLAS is column-major, so it is asked for the transpose: outᵀ = rightᵀ leftᵀ. */
static pla_status launch_cublas(pla_gpu_step *step, const pla_call *call, int batch,
                                pla_error *error) {
    const pla_program *program = &step->plan.program;
    const pla_tensor_info *left = &program->tensors[call->in[0]],
                          *right = &program->tensors[call->in[1]],
                          *out = &program->tensors[call->out];
    int depth = pla_depth(program, call);
    const float one = 1, zero = 0;
    PLA_CUBLAS(cublasSgemm, step->gpu.cublas,
               call->form == PLA_RIGHT_TRANSPOSED ? CUBLAS_OP_T : CUBLAS_OP_N,
               call->form == PLA_LEFT_TRANSPOSED ? CUBLAS_OP_T : CUBLAS_OP_N, out->columns,
               pla_rows_at(out, batch), depth == PLA_BATCH ? batch : depth, &one,
               address_of(step, call->in[1]), pla_stride(right->columns),
               address_of(step, call->in[0]), pla_stride(left->columns), &zero,
               address_of(step, call->out), pla_stride(out->columns));
    return PLA_OK;
}

static pla_status launch_kernel(pla_gpu_step *step, const pla_gpu_stage *stage, int batch,
                                pla_error *error) {
    char name[32];
    (void)snprintf(name, sizeof name, PLA_KERNEL_NAME, stage->kernel);
    CUfunction kernel;
    PLA_DRIVER(cuModuleGetFunction, &kernel, step->module, name);
    pla_gpu_arguments arguments = {step->port, .batch = batch};
    for (int i = 0; i < stage->access_count; i++)
        arguments.at[i] = address_of(step, stage->accesses[i].tensor);
    /* See await_inputs in kernels.cuh. */
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed =
                                   step->gpu.architecture >= 90};
    CUlaunchConfig shape = {(unsigned)pla_gpu_stage_blocks(&step->plan, stage, batch),
                            1,
                            1,
                            PLA_BLOCK_THREADS,
                            1,
                            1,
                            .hStream = step->gpu.stream,
                            .attrs = &early,
                            .numAttrs = 1};
    PLA_DRIVER(cuLaunchKernelEx, &shape, kernel, (void *[]){&arguments}, NULL);
    return PLA_OK;
}

pla_status pla_gpu_step_launch(pla_gpu_step *step, const pla_gpu_stage *stage, int batch,
                               pla_error *error) {
    return stage->kind == PLA_STAGE_CUBLAS ? launch_cublas(step, stage->calls, batch, error)
                                           : launch_kernel(step, stage, batch, error);
}
