/* Writes each launch as a kernel on the parts in kernels.cuh. A dense layer with its ReLU becomes:
 *
 *   Tile<8, 16> tile(block, a.batch * 1, 128);
 *   Values v3 = tile.load(Matrix{s.of[2].at, 1, 128, 144, 0});
 *   const Square sum0 = tile.multiply<784, 0, 0>(Matrix{s.of[0].at, ...}, ...);
 *   v2 = tile.add_up<0, 0>(sum0, Matrix{s.of[1].at, ...});
 *   v4 = tile.map<MIX>(v2, v3, ...);
 *   v5 = tile.map<RELU>(v4, ...);
 *   tile.store(v5, Matrix{s.of[3].at, a.batch * 1, 128, 144, 1});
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
    const pla_gpu_launch *launch;
    FILE *file;
    const pla_gpu_stage *stage;
    int slots[PLA_STAGE_TENSORS]; /* of the stage's accesses, or −1 */
    int place;                    /* in the stage, of the call that is being written */
    bool uses_port;               /* that call */
} writer;

/* A failure shows when the file is closed. */
__attribute__((format(printf, 2, 3))) static void put(const writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(w->file, format, arguments);
    va_end(arguments);
}

/* The text, or NULL. */
static char *close_text(FILE *file, char **text) {
    bool written = !ferror(file);
    if (fclose(file) == 0 && written)
        return *text;
    free(*text);
    return NULL;
}

/* ---- Operands ---- */

static int slot_of(const writer *w, pla_tensor tensor) {
    return w->slots[pla_gpu_access_index(w->stage, tensor)];
}

static void put_shape(const writer *w, const pla_tensor_info *info) {
    put(w, "%s%d, %d", info->rows < 0 ? "a.batch * " : "", abs(info->rows), info->columns);
}

/* A constant goes by its bits, which no locale can respell. */
static void put_immediate(const writer *w, const pla_tensor_info *info) {
    uint32_t bits;
    memcpy(&bits, &info->constant, sizeof bits);
    if (info->lifetime == PLA_CONSTANT)
        put(w, "__uint_as_float(%#" PRIx32 ")", bits);
    else if (w->uses_port)
        put(w, "fed(a.port, %d)", info->slot);
    else
        put(w, "s.of[%d].at[%d]", slot_of(w, w->plan->scalars), info->slot);
}

/* The tensor as it lies in memory; or, if it does not, its shape. */
static void put_matrix(const writer *w, pla_tensor tensor) {
    const pla_tensor_info *info = &w->plan->program.tensors[tensor];
    if (pla_is_immediate(info)) {
        put_immediate(w, info);
        return;
    }
    if (slot_of(w, tensor) < 0)
        put(w, "Matrix{nullptr, ");
    else
        put(w, "Matrix{s.of[%d].at, ", slot_of(w, tensor));
    put_shape(w, info);
    put(w, ", %td, %d}", pla_stride(info->columns), pla_positions_of(info));
}

/* The thread's own elements of the tensor. */
static void put_values(const writer *w, pla_tensor tensor) {
    const pla_tensor_info *info = &w->plan->program.tensors[tensor];
    if (pla_is_immediate(info))
        put_immediate(w, info);
    else
        put(w, "v%d", pla_gpu_access_index(w->stage, tensor));
}

static void put_round(const writer *w, const pla_call *call) {
    if (!pla_ticks(call) || !call->by[0])
        put(w, "0");
    else if (w->plan->program.tensors[call->by[0]].lifetime == PLA_CONSTANT)
        put(w, "s.of[%d].round", slot_of(w, call->by[0]));
    else
        put(w, "*(const int *)s.of[%d].at", slot_of(w, call->by[0]));
}

static void put_slide(const writer *w, pla_slide s) {
    put(w, "{%d, %d, %d, %d, %d, %d}, ", s.size, s.places, s.taps, s.stride, s.dilation, s.before);
}

static void put_window(const writer *w, const pla_window *window) {
    put(w, "pla_window{");
    put_slide(w, window->down);
    put_slide(w, window->across);
    put(w, "%d, %d}", window->channels, window->packed);
}

static void put_copying(const writer *w, const pla_copying *how) {
    put(w, "pla_copying{%d, %d", how->pieces, how->length);
    for (int side = 0; side < 2; side++) {
        pla_spot s = side ? how->to : how->from;
        put(w, ", {%d, %d, %d, %d, %d}", s.row, s.column, s.down, s.across, s.tick);
    }
    put(w, "}");
}

/* ---- Statements; calls.c has them, and the key to their letters ---- */

static void put_part(const writer *w, const pla_call *call, char letter) {
    static const char tensors[] = "xyzpqroXYZPQRO";
    const char *found = strchr(tensors, letter);
    if (found) {
        size_t place = (size_t)(found - tensors), slot = place % (PLA_OPERANDS + 1);
        (slot == place ? put_values : put_matrix)(w, slot < PLA_OPERANDS ? call->operands[slot]
                                                                         : call->out);
        return;
    }
    switch (letter) {
    case 'w':
        put_window(w, &call->window);
        break;
    case 'c':
        put_copying(w, &call->copying);
        break;
    case 't':
        put_round(w, call);
        break;
    case 'f':
        put(w, "%s", formula_names[call->formula]);
        break;
    case 'd':
        put(w, "%d", pla_gpu_depth(&w->plan->program, call, w->plan->program.batch));
        break;
    case 'i':
        put(w, "%d", w->place);
        break;
    case 'e':
        put(w, "%d", w->stage->early_turns[w->place]);
        break;
    case 'm':
        put(w, "%d, %d", call->form == PLA_LEFT_TRANSPOSED, call->form == PLA_RIGHT_TRANSPOSED);
        break;
    default:
        put(w, "%d",
            letter == 'h'   ? (int)call->pooling
            : letter == 'n' ? call->times
                            : call->source);
    }
}

static void put_statement(const writer *w, const pla_call *call, const char *text) {
    while (*text) {
        int plain = (int)strcspn(text, "$");
        put(w, "%.*s", plain, text);
        text += plain;
        if (*text) {
            put_part(w, call, text[1]);
            text += 2;
        }
    }
    put(w, ";\n");
}

typedef enum { EARLY, OPENING, MAIN } phase;

static void put_calls(writer *w, phase when) {
    for (w->place = 0; w->place < w->stage->call_count; w->place++) {
        const pla_call *call = &w->plan->program.calls[w->stage->calls[w->place]];
        const pla_gpu_traits traits = pla_gpu_traits_of(&w->plan->program, call);
        const char *texts[] = {traits.early, traits.opening, traits.statement};
        w->uses_port = traits.uses_port;
        if (texts[when])
            put_statement(w, call, texts[when]);
    }
}

static void put_tile(const writer *w) {
    const pla_gpu_stage *stage = w->stage;
    if (stage->patch) {
        put(w, "Patch tile(block, ");
        put_window(w, stage->patch);
        put(w, ", ");
    } else {
        put(w, "Tile<%d, %d> tile(block, ", stage->tile_rows, stage->tile_columns);
    }
    put_shape(w, pla_stage_extent(w->plan, stage));
    put(w, ");\ntypedef decltype(tile)::Values Values;\n");
}

/* The loads come first, so that they are under way during a product. */
static void put_stage(writer *w) {
    const pla_gpu_stage *stage = w->stage;
    if (stage->kind == PLA_STAGE_TILES)
        put_tile(w);
    put_calls(w, EARLY);
    put(w, "await_inputs<%d>();\n", w->launch->lets_start);
    for (int i = 0; i < stage->access_count; i++) {
        const pla_gpu_access *access = &stage->accesses[i];
        if (access->loaded) {
            put(w, "Values v%d = tile.load(", i);
            put_matrix(w, access->tensor);
            put(w, ");\n");
        } else if (!access->shared) {
            put(w, "Values v%d;\n", i);
        }
    }
    put_calls(w, OPENING);
    put_calls(w, MAIN);
    for (int i = 0; i < stage->access_count; i++) {
        if (!stage->accesses[i].stored)
            continue;
        put(w, "tile.store(v%d, ", i);
        put_matrix(w, stage->accesses[i].tensor);
        put(w, ");\n");
    }
}

/* ---- Kernels ---- */

static int count_slots(const pla_gpu_plan *plan, const pla_gpu_launch *launch) {
    int count = 0;
    for (int i = 0; i < launch->count; i++)
        for (int j = 0; j < launch->stages[i].access_count; j++)
            count += pla_takes_slot(plan, &launch->stages[i].accesses[j]);
    return count;
}

/* NULL if memory ran out. */
static char *source_of(const pla_gpu_plan *plan, const pla_gpu_launch *launch) {
    char *text = NULL;
    size_t size, blocks = 0;
    writer w = {plan, launch, .file = open_memstream(&text, &size)};
    if (!w.file)
        return NULL;
    put(&w, "#include \"program/cuda/kernels.cuh\"\nKERNEL " PLA_KERNEL_NAME);
    put(&w, "(pla_gpu_arguments a, Slots<%d> s) {\n", count_slots(plan, launch));
    for (int i = 0, slot = 0; i < launch->count; i++) {
        w.stage = &launch->stages[i];
        for (int j = 0; j < w.stage->access_count; j++)
            w.slots[j] = pla_takes_slot(plan, &w.stage->accesses[j]) ? slot++ : -1;
        size_t first = blocks;
        blocks += pla_gpu_stage_blocks(plan, w.stage, plan->program.batch);
        if (i + 1 < launch->count)
            put(&w, "if (blockIdx.x < %zu) ", blocks);
        put(&w, "{\nconst unsigned block = blockIdx.x - %zu;\n", first);
        put_stage(&w);
        put(&w, i + 1 < launch->count ? "} else " : "}\n}\n");
    }
    return close_text(w.file, &text);
}

/* Numbers the launches' kernels, and lists each different source once. */
bool pla_gpu_write_kernels(pla_gpu_plan *plan) {
    char **sources = plan->sources = calloc((size_t)plan->launch_count, sizeof *sources);
    for (int i = 0; sources && i < plan->launch_count; i++) {
        pla_gpu_launch *launch = &plan->launches[i];
        bool is_mark = launch->stages->kind == PLA_STAGE_MARK;
        if (!is_mark && !pla_is_generated(launch->stages))
            continue;
        char *text =
            is_mark ? strdup("#include \"program/cuda/steer.cuh\"\n") : source_of(plan, launch);
        if (!text)
            return false;
        while (launch->kernel < plan->kernel_count && strcmp(sources[launch->kernel], text) != 0)
            launch->kernel++;
        if (launch->kernel == plan->kernel_count)
            sources[plan->kernel_count++] = text;
        else
            free(text);
    }
    return sources;
}
