#include "kernels/staging.h"

enum { ENOUGH_ROWS = 192, MOST_STAGED_FLOATS = 1 << 30 };

int pla_staged_samples(const pla_window *window) {
    return pla_units(ENOUGH_ROWS, PLA_PLACES(*window));
}

static int staged_size(pla_slide slide) {
    return (slide.places - 1) * slide.stride + (slide.taps - 1) * slide.dilation + 1;
}

static void list_offsets(pla_staging *s) {
    const pla_window w = s->window;
    int32_t *place = s->places, *tap = s->taps;
    for (int sample = 0; sample < s->samples; sample++)
        for (int y = 0; y < w.down.places; y++)
            for (int x = 0; x < w.across.places; x++)
                *place++ =
                    ((sample * s->height + y * w.down.stride) * s->width + x * w.across.stride) *
                    w.channels;
    for (int i = 0; i < w.down.taps; i++)
        for (int j = 0; j < w.across.taps; j++)
            for (int c = 0; c < w.channels; c++)
                *tap++ = (i * w.down.dilation * s->width + j * w.across.dilation) * w.channels + c;
}

static pla_staging *stage(const pla_window *window, int channels, pla_arena *memory) {
    const int columns = pla_unfolded_columns(window);
    pla_staging *s = pla_arena_array(memory, 1, sizeof *s);
    if (!s)
        return NULL;
    *s = (pla_staging){
        *window, staged_size(window->down), staged_size(window->across), pla_staged_samples(window),
        .run = window->channels * (window->across.dilation == 1 ? window->across.taps : 1)};
    double staged = (double)s->samples * s->height * s->width * window->channels;
    if (staged > MOST_STAGED_FLOATS)
        return NULL;
    s->rows_start = (size_t)pla_stride((int)staged + PLA_UNIT);
    s->list_start =
        s->rows_start + (size_t)pla_stride(pla_padded_columns(s)) *
                            (size_t)(1 + (channels > PLA_FOLDED_ROWS ? channels : PLA_FOLDED_ROWS));
    s->floats = s->list_start + (size_t)pla_stride(channels) * 2 * (PLA_LISTED_ROWS + 1);
    s->places =
        pla_arena_array(memory, (size_t)s->samples * (size_t)PLA_PLACES(*window), sizeof(int32_t));
    s->taps = pla_arena_array(memory, (size_t)columns, sizeof(int32_t));
    if (!s->places || !s->taps)
        return NULL;
    list_offsets(s);
    return s;
}

static pla_slide mirror(pla_slide s) {
    return (pla_slide){s.places, s.size,     s.taps,
                       1,        s.dilation, (s.taps - 1) * s.dilation - s.before};
}

static bool is_worth_mirroring(const pla_window *w) {
    const double useful = (double)PLA_PLACES(*w) * w->channels;
    return w->down.stride == 1 && w->across.stride == 1 && !w->packed &&
           useful >
               0.85 * w->down.size * w->across.size * pla_units(w->channels, PLA_UNIT) * PLA_UNIT;
}

const pla_staging *pla_stage_window(const pla_window *window, int channels, bool folds,
                                    pla_arena *memory) {
    pla_staging *s = stage(window, channels, memory);
    if (!s || !folds || !is_worth_mirroring(window) ||
        (double)PLA_TAPS(*window) * channels > MOST_STAGED_FLOATS)
        return s;
    pla_staging *back =
        stage(&(pla_window){mirror(window->down), mirror(window->across), .channels = channels}, 1,
              memory);
    if (!back)
        return NULL;
    size_t floats = back->rows_start + (size_t)pla_unfolded_columns(&back->window) *
                                           (size_t)pla_stride(window->channels);
    s->floats = floats > s->floats ? floats : s->floats;
    s->mirrored = back;
    return s;
}
