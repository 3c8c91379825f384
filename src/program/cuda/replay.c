#include "program/cuda/replay.h"

#include <stdlib.h>

/* Stages that have no loop mark between them, on their way into one graph. */
typedef struct {
    pla_gpu_step *step;
    const pla_gpu_stage *stages;
    int count, batch;
    CUgraphNode *nodes;   /* [count]: where each stage ends */
    CUgraphNode *awaited; /* [count]: room for one stage's dependencies */
    bool *precedes;       /* [count, count]: (i, j) is whether j is over before i starts */
} capture;

/* Lists the nodes that stage `index` waits for, less those that the others wait for anyway. */
static size_t find_awaited(const capture *c, int index) {
    bool *over = c->precedes + (size_t)index * (size_t)c->count;
    size_t found = 0;
    for (int earlier = index - 1; earlier >= 0; earlier--) {
        if (over[earlier] || !pla_gpu_stages_conflict(&c->stages[earlier], &c->stages[index]))
            continue;
        c->awaited[found++] = c->nodes[earlier];
        over[earlier] = true;
        for (int j = 0; j < earlier; j++)
            over[j] |= c->precedes[(size_t)earlier * (size_t)c->count + (size_t)j];
    }
    return found;
}

/* One stream makes all the branches, as it is told what each launch follows. */
static pla_status capture_stage(const capture *c, int index, pla_error *error) {
    CUstream stream = c->step->gpu.stream;
    PLA_DRIVER(cuStreamUpdateCaptureDependencies, stream, c->awaited, NULL, find_awaited(c, index),
               CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    PLA_TRY(pla_gpu_step_launch(c->step, &c->stages[index], c->batch, error));
    CUstreamCaptureStatus capturing;
    const CUgraphNode *ends;
    const CUgraphEdgeData *edges;
    size_t end_count;
    PLA_DRIVER(cuStreamGetCaptureInfo, stream, &capturing, NULL, NULL, &ends, &edges, &end_count);
    if (end_count != 1)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cuda: a launch ended in %zu nodes", end_count);
    c->nodes[index] = ends[0];
    return PLA_OK;
}

static pla_status capture_graph(const capture *c, CUgraphExec *made, pla_error *error) {
    CUstream stream = c->step->gpu.stream;
    PLA_DRIVER(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    pla_status status = PLA_OK;
    for (int i = 0; i < c->count && status == PLA_OK; i++)
        status = capture_stage(c, i, error);
    CUgraph graph = NULL;
    CUresult ended = cuStreamEndCapture(stream, &graph);
    if (status == PLA_OK)
        status = pla_driver_status(ended, "cuStreamEndCapture", error);
    if (status == PLA_OK)
        status = pla_driver_status(cuGraphInstantiate(made, graph, 0), "cuGraphInstantiate", error);
    if (graph)
        (void)cuGraphDestroy(graph);
    return status;
}

static pla_status capture_part(capture c, CUgraphExec *made, pla_error *error) {
    if (c.count == 0)
        return PLA_OK;
    size_t count = (size_t)c.count;
    c.nodes = calloc(count, sizeof(CUgraphNode));
    c.awaited = calloc(count, sizeof(CUgraphNode));
    c.precedes = calloc(count, count * sizeof(bool));
    pla_status status = c.nodes && c.awaited && c.precedes ? capture_graph(&c, made, error)
                                                           : PLA_OUT_OF_MEMORY(error);
    free(c.nodes);
    free(c.awaited);
    free(c.precedes);
    return status;
}

pla_status pla_gpu_replay_capture(pla_gpu_replay *replay, pla_gpu_step *step, int batch,
                                  pla_error *error) {
    if (replay->batch == batch)
        return PLA_OK;
    pla_gpu_replay_free(replay);
    const pla_gpu_plan *plan = &step->plan;
    replay->parts = calloc((size_t)plan->stage_count + 1, sizeof *replay->parts);
    if (!replay->parts)
        return PLA_OUT_OF_MEMORY(error);
    for (int first = 0, end = 0; first <= plan->stage_count; first = ++end) {
        while (end < plan->stage_count && plan->stages[end].kind != PLA_STAGE_MARK)
            end++;
        pla_gpu_part *part = &replay->parts[replay->part_count++];
        part->times = end < plan->stage_count ? plan->stages[end].calls->times : 0;
        PLA_TRY(capture_part((capture){step, &plan->stages[first], end - first, .batch = batch},
                             &part->graph, error));
    }
    replay->batch = batch;
    return PLA_OK;
}

/* Launches from `*part` to the end of its loop or of the step, and moves `*part` past that. */
static pla_status launch_parts(const pla_gpu_part **part, CUstream stream, pla_error *error) {
    for (;;) {
        const pla_gpu_part *own = (*part)++;
        if (own->graph)
            PLA_DRIVER(cuGraphLaunch, own->graph, stream);
        if (own->times == 0)
            return PLA_OK;
        for (int round = 0; round < own->times; round++) {
            *part = own + 1;
            PLA_TRY(launch_parts(part, stream, error));
        }
    }
}

pla_status pla_gpu_replay_launch(const pla_gpu_replay *replay, CUstream stream, pla_error *error) {
    const pla_gpu_part *first = replay->parts;
    return launch_parts(&first, stream, error);
}

void pla_gpu_replay_free(pla_gpu_replay *replay) {
    for (int i = 0; i < replay->part_count; i++)
        if (replay->parts[i].graph)
            (void)cuGraphExecDestroy(replay->parts[i].graph);
    free(replay->parts);
    *replay = (pla_gpu_replay){0};
}
