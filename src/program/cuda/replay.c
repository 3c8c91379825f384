/* The levels form a chain. A loop that was not written out is a conditional node in it, and so is
 * what follows an exit; the kernel in steer.cuh decides them on the device:
 *
 *     steer (start);  while (again) { ...; steer (exit);  if (rest) { ...; steer (end) } } */
#include "program/cuda/replay.h"

typedef struct {
    pla_gpu_step *step;
    int batch;
    const pla_gpu_launch *next, *end;
} capture;

/* A graph that is being filled, and the nodes in which its last level ends. */
typedef struct {
    CUgraph graph;
    CUgraphNode ends[PLA_LANES];
    size_t end_count;
} chain;

static const pla_call *next_mark(const capture *c) {
    for (const pla_gpu_launch *launch = c->next; launch < c->end; launch++)
        if (launch->stages->kind == PLA_STAGE_MARK)
            return pla_first_call(&c->step->plan, launch->stages);
    return NULL;
}

static pla_status launch_steering(const capture *c, pla_gpu_steering at, pla_error *error) {
    const pla_gpu_stage *stage = c->next->stages;
    const pla_call *mark = pla_first_call(&c->step->plan, stage);
    at.round = (int *)pla_gpu_address(c->step, stage, mark->by[0]);
    at.excess = pla_gpu_address(c->step, stage, mark->in[0]);
    at.times = mark->kind == PLA_CALL_END ? mark->times : 0;
    CUfunction kernel;
    PLA_TRY(pla_gpu_kernel_of(c->step, c->next, &kernel, error));
    PLA_DRIVER(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, c->step->gpu.stream, (void *[]){&at},
               NULL);
    return PLA_OK;
}

/* One stream makes all the branches, as it is told what each launch follows. */
static pla_status launch_after(capture *c, CUgraphNode *awaited, size_t count, pla_gpu_steering at,
                               CUgraphNode *end, pla_error *error) {
    CUstream stream = c->step->gpu.stream;
    PLA_DRIVER(cuStreamUpdateCaptureDependencies, stream, awaited, NULL, count,
               CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    PLA_TRY(c->next->stages->kind == PLA_STAGE_MARK
                ? launch_steering(c, at, error)
                : pla_gpu_step_launch(c->step, c->next, c->batch, error));
    CUstreamCaptureStatus capturing;
    CUgraph graph;
    const CUgraphNode *ends;
    const CUgraphEdgeData *edges;
    PLA_DRIVER(cuStreamGetCaptureInfo, stream, &capturing, NULL, &graph, &ends, &edges, &count);
    if (count == 1 && c->next->stages->kind != PLA_STAGE_CUDNN)
        *end = ends[0];
    else /* cuDNN may work on several streams */
        PLA_DRIVER(cuGraphAddEmptyNode, end, graph, ends, count);
    return PLA_OK;
}

static pla_status launch_level(capture *c, chain *own, pla_gpu_steering at, pla_error *error) {
    CUgraphNode lasts[PLA_LANES] = {0};
    for (const int level = c->next->stages->level;
         c->next < c->end && c->next->stages->level == level; c->next++) {
        CUgraphNode *last = &lasts[c->next->lane];
        PLA_TRY(
            launch_after(c, *last ? last : own->ends, *last ? 1 : own->end_count, at, last, error));
    }
    own->end_count = 0;
    for (int lane = 0; lane < PLA_LANES; lane++)
        if (lasts[lane])
            own->ends[own->end_count++] = lasts[lane];
    return PLA_OK;
}

/* Up to the next mark and with it, or to the end of the step. */
static pla_status capture_stretch(capture *c, chain *own, pla_gpu_steering at, pla_error *error) {
    CUstream stream = c->step->gpu.stream;
    PLA_DRIVER(cuStreamBeginCaptureToGraph, stream, own->graph, own->end_count ? own->ends : NULL,
               NULL, own->end_count, CU_STREAM_CAPTURE_MODE_RELAXED);
    pla_status status = PLA_OK;
    for (bool at_mark = false; status == PLA_OK && !at_mark && c->next < c->end;) {
        at_mark = c->next->stages->kind == PLA_STAGE_MARK;
        status = launch_level(c, own, at, error);
    }
    CUresult ended = cuStreamEndCapture(stream, &(CUgraph){NULL});
    return status == PLA_OK ? pla_driver_status(ended, "cuStreamEndCapture", error) : status;
}

static pla_status add_conditional(const capture *c, chain *own, CUgraphConditionalNodeType type,
                                  CUgraphConditionalHandle handle, CUgraph *body,
                                  pla_error *error) {
    CUgraphNodeParams node = {CU_GRAPH_NODE_TYPE_CONDITIONAL,
                              .conditional = {handle, type, 1, .ctx = c->step->gpu.context}};
    CUgraphNode steering = own->ends[0];
    PLA_DRIVER(cuGraphAddNode, own->ends, own->graph, &steering, NULL, 1, &node);
    *body = node.conditional.phGraph_out[0];
    return PLA_OK;
}

/* To the end of the step, or of the loop that `again` repeats. */
static pla_status fill(capture *c, CUgraph graph, CUgraphConditionalHandle again,
                       pla_error *error) {
    for (chain own = {.graph = graph};;) {
        const pla_call *mark = next_mark(c);
        if (!mark || mark->kind == PLA_CALL_END)
            return capture_stretch(c, &own, (pla_gpu_steering){.again = again}, error);
        const bool repeats = mark->kind == PLA_CALL_REPEAT;
        CUgraphConditionalHandle handle;
        CUgraph body;
        PLA_DRIVER(cuGraphConditionalHandleCreate, &handle, graph, c->step->gpu.context, 0, 0);
        const pla_gpu_steering at = {repeats ? handle : again, .rest = handle};
        PLA_TRY(capture_stretch(c, &own, at, error));
        PLA_TRY(add_conditional(c, &own, repeats ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF,
                                handle, &body, error));
        PLA_TRY(fill(c, body, at.again, error));
        if (!repeats)
            return PLA_OK;
    }
}

pla_status pla_gpu_replay_capture(pla_gpu_replay *replay, pla_gpu_step *step, int batch,
                                  pla_error *error) {
    if (replay->batch == batch)
        return PLA_OK;
    pla_gpu_replay_free(replay);
    CUgraph graph;
    PLA_DRIVER(cuGraphCreate, &graph, 0);
    capture c = {step, batch, step->plan.launches, step->plan.launches + step->plan.launch_count};
    pla_status status = fill(&c, graph, 0, error);
    if (status == PLA_OK)
        status = pla_driver_status(cuGraphInstantiate(&replay->graph, graph, 0),
                                   "cuGraphInstantiate", error);
    (void)cuGraphDestroy(graph);
    replay->batch = status == PLA_OK ? batch : 0;
    return status;
}

void pla_gpu_replay_free(pla_gpu_replay *replay) {
    if (replay->graph)
        (void)cuGraphExecDestroy(replay->graph);
    *replay = (pla_gpu_replay){0};
}
