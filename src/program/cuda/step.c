#include "program/cuda/step.h"

#include <stdlib.h>

#include "program/cuda/compile.h"

enum { MOST_CHUNK_STEPS = 1024, CHUNK_FLOATS = 1 << 22 };

float *pla_gpu_address(const pla_gpu_step *step, const pla_gpu_stage *stage, pla_tensor tensor) {
    int index = pla_gpu_access_index(stage, tensor);
    return index < stage->access_count ? (float *)(step->memory + stage->accesses[index].offset)
                                       : NULL;
}

/* The numbers that the program scatters for each sample. */
static size_t result_columns(const pla_program *program) {
    for (int i = 0; i < program->call_count; i++) {
        const pla_tensor_info *results = &program->tensors[program->calls[i].in[0]];
        if (program->calls[i].kind == PLA_CALL_SCATTER)
            return (size_t)pla_positions_of(results) * (size_t)results->columns;
    }
    return 0;
}

static bool tallies(const pla_gpu_plan *plan, const pla_gpu_launch *launch) {
    for (int i = 0; i < launch->count; i++)
        for (int j = 0; j < launch->stages[i].call_count; j++)
            if (plan->program.calls[launch->stages[i].calls[j]].kind == PLA_CALL_TALLY)
                return true;
    return false;
}

static size_t count_tallies(const pla_gpu_plan *plan) {
    size_t most = 1;
    for (int i = 0; i < plan->launch_count; i++) {
        const pla_gpu_launch *launch = &plan->launches[i];
        size_t blocks =
            tallies(plan, launch) ? pla_gpu_launch_blocks(plan, launch, plan->program.batch) : 0;
        most = blocks > most ? blocks : most;
    }
    return most * PLA_BLOCK_WARPS;
}

static pla_status allocate(pla_gpu_step *step, pla_error *error) {
    const pla_program *program = &step->plan.program;
    size_t used = step->plan.bytes, batch = (size_t)program->batch;
    size_t columns = result_columns(program);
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
                                (float *)(memory + step->plan.offsets[step->plan.step]),
                                program->batch,
                                PLA_FED_SCALARS};
    return pla_gpu_zero(&step->gpu, memory, used, error);
}

static pla_status load_kernels(pla_gpu_step *step, pla_error *error) {
    const int count = step->plan.kernel_count;
    char **codes = calloc((size_t)count, sizeof *codes);
    step->modules = calloc((size_t)count, sizeof(CUmodule));
    pla_status status =
        codes && step->modules
            ? pla_gpu_compile(step->plan.sources, count, step->gpu.architecture, codes, error)
            : PLA_OUT_OF_MEMORY(error);
    for (int i = 0; codes && i < count; i++) {
        if (status == PLA_OK)
            status = pla_driver_status(cuModuleLoadData(&step->modules[i], codes[i]),
                                       "cuModuleLoadData", error);
        free(codes[i]);
    }
    free(codes);
    return status;
}

pla_status pla_gpu_kernel_of(const pla_gpu_step *step, const pla_gpu_launch *launch,
                             CUfunction *kernel, pla_error *error) {
    PLA_DRIVER(cuModuleGetFunction, kernel, step->modules[launch->kernel], PLA_KERNEL_NAME);
    return PLA_OK;
}

static pla_status start_library(pla_gpu_step *step, const pla_gpu_stage *stage, pla_error *error) {
    if (stage->kind == PLA_STAGE_CUBLAS)
        return pla_gpu_start_cublas(&step->gpu, PLA_LANES, error);
    if (stage->kind != PLA_STAGE_CUDNN)
        return PLA_OK;
    if (!step->cudnn)
        PLA_TRY(pla_cudnn_start(step->gpu.stream, &step->cudnn, error));
    return pla_cudnn_expect(step->cudnn, pla_first_call(&step->plan, stage),
                            step->plan.program.batch, error);
}

pla_status pla_gpu_step_prepare(pla_gpu_step *step, pla_error *error) {
    CUstream stream;
    PLA_DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    step->gpu.stream = stream;
    PLA_TRY(pla_gpu_plan_make(&step->plan, step->gpu.processors, error));
    PLA_TRY(allocate(step, error));
    for (int i = 0; i < step->plan.stage_count; i++)
        PLA_TRY(start_library(step, &step->plan.stages[i], error));
    return load_kernels(step, error);
}

void pla_gpu_step_unload(pla_gpu_step *step) {
    pla_cudnn_free(step->cudnn);
    for (int i = 0; step->modules && i < step->plan.kernel_count; i++)
        if (step->modules[i])
            (void)cuModuleUnload(step->modules[i]);
    free(step->modules);
    pla_gpu_free(step->memory);
}

pla_status pla_gpu_step_exchange(pla_gpu_step *step, bool fetch, pla_error *error) {
    const pla_gpu_plan *plan = &step->plan;
    for (pla_tensor t = 0; t < plan->program.tensor_count; t++) {
        const pla_tensor_info *tensor = &plan->program.tensors[t];
        if (!tensor->values || plan->offsets[t] == SIZE_MAX || (fetch && !tensor->variable))
            continue;
        void *host = tensor->values, *device = step->memory + plan->offsets[t];
        PLA_TRY(pla_gpu_copy(&step->gpu, fetch ? host : device, fetch ? device : host,
                             pla_gpu_bytes(&plan->program, t), error));
    }
    return PLA_OK;
}

/* cuBLAS is column-major, so it is asked for the transpose: outᵀ = rightᵀ leftᵀ. */
static pla_status launch_cublas(pla_gpu_step *step, const pla_gpu_stage *stage, int batch,
                                pla_error *error) {
    const pla_program *program = &step->plan.program;
    const pla_call *call = pla_first_call(&step->plan, stage);
    const pla_tensor_info *out = &program->tensors[call->out];
    const int count = call->kind == PLA_CALL_PRODUCT ? 1 : call->times;
    const ptrdiff_t left = pla_stride(program->tensors[call->in[0]].columns),
                    right = pla_stride(program->tensors[call->in[1]].columns),
                    stride = pla_stride(out->columns);
    const bool turned = call->form == PLA_RIGHT_TRANSPOSED;
    const float one = 1, zero = 0;
    PLA_CUBLAS(cublasSgemmStridedBatched, step->gpu.cublas, turned ? CUBLAS_OP_T : CUBLAS_OP_N,
               call->form == PLA_LEFT_TRANSPOSED ? CUBLAS_OP_T : CUBLAS_OP_N, out->columns,
               pla_rows_at(out, batch) / count,
               pla_gpu_depth(program, call, batch) / (turned ? 1 : count), &one,
               pla_gpu_address(step, stage, call->in[1]), right * count, right,
               pla_gpu_address(step, stage, call->in[0]), left * count, left, &zero,
               pla_gpu_address(step, stage, call->out), stride * count, stride, count);
    return PLA_OK;
}

static pla_status launch_cudnn(pla_gpu_step *step, const pla_gpu_stage *stage, int batch,
                               pla_error *error) {
    const pla_call *call = pla_first_call(&step->plan, stage);
    float *planes[PLA_INPUTS];
    for (int i = 0; i < PLA_INPUTS; i++)
        planes[i] = pla_gpu_address(step, stage, call->in[i] ? call->in[i] : call->out);
    return pla_cudnn_launch(step->cudnn, call, batch, planes, error);
}

static void fill_slots(const pla_gpu_step *step, const pla_gpu_launch *launch, pla_gpu_slot *slot) {
    for (int i = 0; i < launch->count; i++)
        for (int j = 0; j < launch->stages[i].access_count; j++) {
            const pla_gpu_access *access = &launch->stages[i].accesses[j];
            if (access->in_memory)
                slot++->at = (float *)(step->memory + access->offset);
            else if (pla_takes_slot(&step->plan, access))
                slot++->round = (int)step->plan.program.tensors[access->tensor].constant;
        }
}

static pla_status launch_kernel(pla_gpu_step *step, const pla_gpu_launch *launch, int batch,
                                pla_error *error) {
    CUfunction kernel;
    PLA_TRY(pla_gpu_kernel_of(step, launch, &kernel, error));
    pla_gpu_arguments arguments = {step->port, batch};
    pla_gpu_slot slots[PLA_LAUNCH_SLOTS] = {0};
    fill_slots(step, launch, slots);
    /* See await_inputs in kernels.cuh. */
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed =
                                   launch->overlaps && step->gpu.architecture >= 90};
    CUlaunchConfig shape = {(unsigned)pla_gpu_launch_blocks(&step->plan, launch, batch),
                            1,
                            1,
                            PLA_BLOCK_THREADS,
                            1,
                            1,
                            .hStream = step->gpu.stream,
                            .attrs = &early,
                            .numAttrs = 1};
    PLA_DRIVER(cuLaunchKernelEx, &shape, kernel, (void *[]){&arguments, slots}, NULL);
    return PLA_OK;
}

pla_status pla_gpu_step_launch(pla_gpu_step *step, const pla_gpu_launch *launch, int batch,
                               pla_error *error) {
    if (pla_is_generated(launch->stages))
        return launch_kernel(step, launch, batch, error);
    if (launch->stages->kind == PLA_STAGE_CUDNN)
        return launch_cudnn(step, launch->stages, batch, error);
    PLA_TRY(pla_gpu_use_workspace(&step->gpu, launch->lane, error));
    return launch_cublas(step, launch->stages, batch, error);
}
