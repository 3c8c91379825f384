#include "program/samples.h"

static pla_call windowed(const pla_window *window, pla_windowing windowing, pla_product_form form,
                         pla_tensor left, pla_tensor right) {
    return (pla_call){PLA_CALL_PRODUCT, .in = {left, right},    .by = {PLA_ONE, PLA_ONE},
                      .form = form,     .windowing = windowing, .window = *window};
}

static pla_tensor emit_picture(pla_program *program, pla_call call) {
    int positions = call.window.down.size * call.window.across.size;
    return call.window.packed ? pla_emit(program, call, PLA_BATCH, positions * call.window.channels)
                              : pla_emit(program, call, -positions, call.window.channels);
}

pla_tensor pla_convolve(pla_program *program, const pla_window *window, pla_tensor x,
                        pla_tensor weight) {
    pla_call call = windowed(window, PLA_UNFOLDS_LEFT, PLA_PLAIN, x, weight);
    return pla_emit(program, call, -PLA_PLACES(*window), pla_info(program, weight).columns);
}

pla_tensor pla_convolve_back(pla_program *program, const pla_window *window, pla_product_form form,
                             pla_tensor error, pla_tensor right) {
    return emit_picture(program, windowed(window, PLA_FOLDS_RESULT, form, error, right));
}

pla_tensor pla_convolve_change(pla_program *program, const pla_window *window, pla_tensor x,
                               pla_tensor error) {
    return pla_emit(program, windowed(window, PLA_UNFOLDS_LEFT, PLA_LEFT_TRANSPOSED, x, error),
                    pla_unfolded_columns(window), pla_info(program, error).columns);
}

pla_tensor pla_emit_pool(pla_program *program, const pla_window *window, pla_call call) {
    call.kind = PLA_CALL_POOL;
    call.window = *window;
    return pla_emit(program, call, -PLA_PLACES(*window), window->channels);
}

pla_tensor pla_unpool(pla_program *program, const pla_window *window, pla_tensor error,
                      pla_tensor winners, pla_tensor scale) {
    pla_tensor spread = emit_picture(program, (pla_call){PLA_CALL_UNPOOL, .in = {error, winners},
                                                         .by = {scale}, .window = *window});
    double places = PLA_PLACES(*window), positions = window->down.size * window->across.size;
    return winners && places < positions ? pla_with_density(program, spread, places / positions)
                                         : spread;
}

static pla_tensor copy(pla_program *program, pla_tensor x, pla_copying how, int positions,
                       int columns) {
    if (!x)
        return PLA_NONE;
    pla_tensor result = pla_emit(program, (pla_call){PLA_CALL_COPY, .in = {x}, .copying = how},
                                 -positions, columns);
    return pla_with_density(program, result, pla_info(program, x).density);
}

pla_tensor pla_reshape(pla_program *program, pla_tensor x, int positions, int columns) {
    pla_tensor_info old = pla_info(program, x);
    if (old.rows == -positions && old.columns == columns)
        return x;
    if (old.rows != PLA_BATCH)
        x = copy(program, x,
                 (pla_copying){-old.rows, old.columns, {.down = 1}, {.across = old.columns}}, 1,
                 -old.rows * old.columns);
    if (positions == 1)
        return x;
    int across = pla_info(program, x).columns == columns ? 0 : columns;
    return copy(program, x, (pla_copying){positions, columns, {.across = across}, {.down = 1}},
                positions, columns);
}

pla_tensor pla_take_columns(pla_program *program, pla_tensor x, int first, int count) {
    int positions = -pla_info(program, x).rows;
    return copy(program, x,
                (pla_copying){positions, count, {.column = first, .down = 1}, {.down = 1}},
                positions, count);
}

void pla_put_columns(pla_program *program, pla_tensor whole, int first, pla_tensor part) {
    pla_tensor_info shape = pla_info(program, part);
    pla_copying how = {-shape.rows, shape.columns, {.down = 1}, {.column = first, .down = 1}};
    if (part)
        pla_emit(program, (pla_call){PLA_CALL_COPY, whole, .in = {part}, .copying = how}, 0, 0);
}

pla_scan pla_start_scan(pla_program *program, int steps, bool backwards) {
    pla_emit(program, (pla_call){PLA_CALL_REPEAT, .times = steps, .scans = true}, 0, 0);
    return (pla_scan){program, steps, backwards};
}

static pla_spot running_step(const pla_scan *scan) {
    return scan->backwards ? (pla_spot){scan->steps - 1, .tick = -1} : (pla_spot){.tick = 1};
}

pla_tensor pla_take_step(const pla_scan *scan, pla_tensor sequence) {
    int columns = pla_info(scan->program, sequence).columns;
    return copy(scan->program, sequence, (pla_copying){1, columns, .from = running_step(scan)}, 1,
                columns);
}

pla_tensor pla_put_step(const pla_scan *scan, pla_tensor step) {
    int columns = pla_info(scan->program, step).columns;
    return copy(scan->program, step, (pla_copying){1, columns, .to = running_step(scan)},
                scan->steps, columns);
}

pla_tensor pla_real_steps(pla_program *program, pla_clock clock, int steps, int columns) {
    pla_call call = {PLA_CALL_MASK,
                     .by = {pla_constant(program, clock.stride), pla_constant(program, clock.reach),
                            pla_constant(program, clock.length)}};
    return pla_emit(program, call, -steps, columns);
}

pla_tensor pla_noise(pla_program *program, int purpose, int positions, int columns) {
    pla_call call = {PLA_CALL_NOISE, .by = {pla_fed(program, PLA_FED_CHANCE)}, .source = purpose};
    return pla_emit(program, call, -positions, columns);
}
