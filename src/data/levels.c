#include "data/levels.h"

#include <math.h>

#include "base/spelling.h"
#include "base/status.h"

pla_level pla_text_level(const char *text) {
    double number;
    return (pla_level){.number = pla_parse_number(text, '.', &number) ? number : NAN, .text = text};
}

bool pla_cell_level(pla_column column, size_t row, pla_level *level) {
    double cell = pla_cell(column, row);
    const char *word = pla_table_word(&column.data->table, cell);
    *level = word ? pla_text_level(word) : (pla_level){.number = cell};
    return word || !isnan(cell);
}

static bool is_word(pla_level level) {
    return level.text && isnan(level.number);
}

/* Case is a slip in "Adelie" and "adelie", but tells short codes such as "Aa" and "aa" apart. */
static int compare_words(const char *a, const char *b) {
    int order = a == b ? 0 : pla_compare_letters(a, b);
    return order == 0 && strlen(a) <= 2 ? strcmp(a, b) : order;
}

int pla_level_compare(pla_level a, pla_level b) {
    bool a_word = is_word(a), b_word = is_word(b);
    if (a_word && b_word)
        return compare_words(a.text, b.text);
    if (a_word || b_word)
        return a_word - b_word;
    return (a.number > b.number) - (a.number < b.number);
}

/* Whether `level` is there; `*place` is where it is, or belongs. */
static bool search(const pla_levels *levels, pla_level level, size_t *place) {
    size_t low = 0, high = levels->count;
    while (low < high) {
        *place = low + (high - low) / 2;
        int order = pla_level_compare(level, levels->items[*place]);
        if (order == 0)
            return true;
        if (order < 0)
            high = *place;
        else
            low = *place + 1;
    }
    *place = low;
    return false;
}

int32_t pla_levels_find(const pla_levels *levels, pla_level level) {
    size_t place;
    return search(levels, level, &place) ? (int32_t)place : -1;
}

/* A level ends up with the spelling of most of its cells (Boyer and Moore's vote). */
static void vote(pla_level *level, const char *spelling) {
    if (!spelling || !is_word(*level))
        return;
    if (level->lead == 0)
        level->text = spelling;
    level->lead += strcmp(level->text, spelling) == 0 ? 1 : -1;
}

void pla_levels_add(pla_levels *levels, pla_level level, size_t most) {
    size_t place;
    if (levels->count > most)
        return;
    if (search(levels, level, &place)) {
        vote(&levels->items[place], level.text);
        return;
    }
    pla_level *slot = levels->items + place;
    memmove(slot + 1, slot, (levels->count++ - place) * sizeof *slot);
    *slot = level;
    slot->lead = 1;
}

/* Beside numbers alone, placeholders stand for missing cells. */
static void drop_placeholders(pla_levels *levels) {
    size_t count = levels->count;
    while (count > 0 && is_word(levels->items[count - 1]))
        if (!pla_is_placeholder(levels->items[--count].text))
            return;
    if (count > 1)
        levels->count = count;
}

pla_status pla_levels_collect(pla_column column, size_t most, pla_arena *scratch,
                              pla_levels *levels, size_t *filled, pla_error *error) {
    const pla_data *data = column.data;
    size_t room = data->count < most ? data->count : most;
    *levels = (pla_levels){pla_arena_array(scratch, room + 1, sizeof(pla_level)), 0};
    if (!levels->items)
        return PLA_OUT_OF_MEMORY(error);
    *filled = 0;
    for (size_t i = 0; i < data->count; i++) {
        pla_level level;
        if (pla_cell_level(column, data->rows[i], &level)) {
            pla_levels_add(levels, level, most);
            ++*filled;
        }
    }
    if (levels->count <= most)
        drop_placeholders(levels);
    return PLA_OK;
}

pla_status pla_levels_keep(pla_levels *levels, pla_arena *arena, pla_error *error) {
    pla_level *kept = pla_arena_array(arena, levels->count, sizeof *kept);
    if (!kept)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < levels->count; i++) {
        pla_level level = levels->items[i];
        char number[PLA_NUMBER_BYTES];
        if (!level.text)
            pla_format_number(level.number, number);
        kept[i].number = level.number;
        kept[i].text = pla_arena_print(arena, "%s", level.text ? level.text : number);
        if (!kept[i].text)
            return PLA_OUT_OF_MEMORY(error);
    }
    levels->items = kept;
    return PLA_OK;
}
