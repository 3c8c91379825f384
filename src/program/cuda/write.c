/* Writes each stage as a kernel on the parts in kernels.cuh. A dense layer with its ReLU becomes:
 *
 *   Tile<8, 16> tile(a.batch, 128);
 *   v3 = tile.load(Matrix{a.at[3], 1, 128, 144});
 *   v2 = tile.product<0, 0>(Matrix{a.at[0], a.batch, 784, 784}, Matrix{a.at[1], 784, 128, 144});
 *   v4 = tile.map<MIX>(v2, v3, ...);
 *   v5 = tile.map<RELU>(v4, ...);
 *   tile.store(v5, Matrix{a.at[5], a.batch, 128, 144});
 *
 * Sizes are in the text and addresses are not, so all the rounds of a loop share their kernels. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "program/cuda/plan.h"

#define X(name, inputs, value) #name,
static const char *const formula_names[] = {PLA_FORMULAS(X)};
#undef X

typedef struct {
    const pla_gpu_plan *plan;
    const pla_gpu_stage *stage;
    FILE *file;
} writer;

/* A failure shows when the file is closed. */
__attribute__((format(printf, 2, 3))) static void put(const writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(w->file, format, arguments);
    va_end(arguments);
}

static bool close_text(FILE *file) {
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static void put_shape(const writer *w, const pla_tensor_info *info) {
    if (info->rows == PLA_BATCH)
        put(w, "a.batch, %d", info->columns);
    else
        put(w, "%d, %d", info->rows, info->columns);
}

/* A constant goes by its bits, which no locale can respell. */
static void put_immediate(const writer *w, const pla_tensor_info *info) {
    uint32_t bits;
    memcpy(&bits, &info->constant, sizeof bits);
    if (info->lifetime == PLA_FED)
        put(w, "fed(a.port, %d, %d)", info->slot, PLA_FED_SCALARS);
    else
        put(w, "__uint_as_float(%#" PRIx32 ")", bits);
}

/* The tensor as it lies in memory. */
static void put_matrix(const writer *w, pla_tensor tensor) {
    const pla_tensor_info *info = &w->plan->program.tensors[tensor];
    if (pla_is_immediate(info)) {
        put_immediate(w, info);
        return;
    }
    put(w, "Matrix{a.at[%d], ", pla_gpu_access_index(w->stage, tensor));
    put_shape(w, info);
    put(w, ", %td}", pla_stride(info->columns));
}

/* The thread's own elements of the tensor. */
static void put_values(const writer *w, pla_tensor tensor) {
    const pla_tensor_info *info = &w->plan->program.tensors[tensor];
    if (pla_is_immediate(info))
        put_immediate(w, info);
    else
        put(w, "v%d", pla_gpu_access_index(w->stage, tensor));
}

/* Ends a call. */
static void put_list(const writer *w, void (*put_one)(const writer *, pla_tensor),
                     const pla_tensor *tensors, int count) {
    for (int i = 0; i < count; i++) {
        put_one(w, tensors[i]);
        put(w, i + 1 < count ? ", " : ");\n");
    }
}

static void put_tile_call(const writer *w, const pla_call *call) {
    if (call->out)
        put(w, "v%d = ", pla_gpu_access_index(w->stage, call->out));
    switch (call->kind) {
    case PLA_CALL_GATHER:
        put(w, "tile.gather(a.port, %d);\n", call->source);
        return;
    case PLA_CALL_PRODUCT:
        put(w, "tile.product<%d, %d>(", call->form == PLA_LEFT_TRANSPOSED,
            call->form == PLA_RIGHT_TRANSPOSED);
        put_list(w, put_matrix, call->in, 2);
        return;
    case PLA_CALL_MAP:
        put(w, "tile.map<%s>(", formula_names[call->formula]);
        put_list(w, put_values, call->operands, PLA_OPERANDS);
        return;
    case PLA_CALL_LOG_SOFTMAX:
        put(w, "tile.log_softmax(");
        break;
    default:
        put(w, "tile.%s(a.port, ", call->kind == PLA_CALL_TALLY ? "tally" : "scatter");
    }
    put_list(w, put_values, call->in, 1);
}

/* The loads come first, so that they are under way during the product. */
static void put_tiles(const writer *w) {
    const pla_gpu_stage *stage = w->stage;
    put(w, "Tile<%d, %d> tile(", stage->tile_rows, stage->tile_columns);
    put_shape(w, pla_extent(&w->plan->program, stage->calls));
    put(w, ");\n");
    for (int i = 0; i < stage->access_count; i++) {
        put(w, "decltype(tile)::Values v%d%s", i,
            stage->accesses[i].loaded ? " = tile.load(" : ";\n");
        put_list(w, put_matrix, &stage->accesses[i].tensor, stage->accesses[i].loaded);
    }
    for (int i = 0; i < stage->call_count; i++)
        put_tile_call(w, &stage->calls[i]);
    for (int i = 0; i < stage->access_count; i++) {
        const pla_gpu_access *access = &stage->accesses[i];
        if (access->written && w->plan->in_memory[access->tensor]) {
            put(w, "tile.store(v%d, ", i);
            put_list(w, put_matrix, &access->tensor, 1);
        }
    }
}

static void put_rows(const writer *w) {
    const pla_call *call = w->stage->calls;
    put(w, "%s_of_rows(", call->kind == PLA_CALL_TOTAL ? "totals" : "log_softmax");
    put_list(w, put_matrix, (pla_tensor[]){call->in[0], call->out}, 2);
}

/* The statements of the stage's kernel, or NULL. */
static char *body_of(const pla_gpu_plan *plan, const pla_gpu_stage *stage) {
    char *text = NULL;
    size_t size;
    writer w = {plan, stage, open_memstream(&text, &size)};
    if (!w.file)
        return NULL;
    (stage->kind == PLA_STAGE_TILES ? put_tiles : put_rows)(&w);
    if (close_text(w.file))
        return text;
    free(text);
    return NULL;
}

/* Numbers the stages' kernels, and lists each different body once. */
static bool collect_bodies(pla_gpu_plan *plan, char **bodies) {
    for (pla_gpu_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (!pla_is_generated(stage))
            continue;
        char *body = body_of(plan, stage);
        if (!body)
            return false;
        while (stage->kernel < plan->kernel_count && strcmp(bodies[stage->kernel], body) != 0)
            stage->kernel++;
        if (stage->kernel == plan->kernel_count)
            bodies[plan->kernel_count++] = body;
        else
            free(body);
    }
    return true;
}

static char *source_of(char *const *bodies, int count) {
    char *text = NULL;
    size_t size;
    writer w = {.file = open_memstream(&text, &size)};
    if (!w.file)
        return NULL;
    put(&w, "#include \"program/cuda/kernels.cuh\"\n");
    for (int i = 0; i < count; i++)
        put(&w, "KERNEL " PLA_KERNEL_NAME "(pla_gpu_arguments a) {\nawait_inputs();\n%s}\n", i,
            bodies[i]);
    if (close_text(w.file))
        return text;
    free(text);
    return NULL;
}

char *pla_gpu_write_kernels(pla_gpu_plan *plan) {
    char **bodies = calloc((size_t)plan->stage_count, sizeof *bodies);
    if (!bodies)
        return NULL;
    char *source = collect_bodies(plan, bodies) ? source_of(bodies, plan->kernel_count) : NULL;
    for (int i = 0; i < plan->kernel_count; i++)
        free(bodies[i]);
    free(bodies);
    return source;
}
