#include "data/alphabet.h"

#include <math.h>

#include "base/status.h"
#include "data/characters.h"

/* Where `code` is, or belongs. No branch depends on the data, which no predictor could guess. */
static size_t place_of(const pla_alphabet *alphabet, int32_t code) {
    size_t low = 0;
    for (size_t left = alphabet->count; left > 1; left -= left / 2)
        low += alphabet->codes[low + left / 2 - 1] < code ? left / 2 : 0;
    return low + (alphabet->count > 0 && alphabet->codes[low] < code);
}

int32_t pla_alphabet_find(const pla_alphabet *alphabet, int32_t code) {
    size_t place = place_of(alphabet, code);
    return place < alphabet->count && alphabet->codes[place] == code ? (int32_t)place : -1;
}

/* False if it is full. */
static bool add(pla_alphabet *alphabet, int32_t code) {
    if (pla_alphabet_find(alphabet, code) >= 0)
        return true;
    if (alphabet->count == PLA_MOST_CLASSES)
        return false;
    size_t place = place_of(alphabet, code);
    int32_t *slot = alphabet->codes + place;
    memmove(slot + 1, slot, (alphabet->count++ - place) * sizeof *slot);
    *slot = code;
    return true;
}

pla_status pla_alphabet_collect(const pla_data *data, pla_arena *memory, pla_alphabet *alphabet,
                                pla_error *error) {
    *alphabet = (pla_alphabet){pla_arena_array(memory, PLA_MOST_CLASSES, sizeof(int32_t)), 0};
    if (!alphabet->codes)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->count; i++)
        for (size_t at = data->starts[data->rows[i]]; at < data->starts[data->rows[i] + 1]; at++)
            if (!add(alphabet, data->codes[at]))
                return PLA_FAIL(error, PLA_ERROR_DATA, "%s has over %d different symbols",
                                data->origin, PLA_MOST_CLASSES);
    if (alphabet->count >= 2)
        return PLA_OK;
    return PLA_FAIL(error, PLA_ERROR_DATA,
                    "%s needs at least 2 different symbols to learn from, but has %zu",
                    data->origin, alphabet->count);
}

pla_status pla_alphabet_as_classes(const pla_alphabet *alphabet, pla_arena *memory,
                                   pla_levels *classes, pla_error *error) {
    *classes =
        (pla_levels){pla_arena_array(memory, alphabet->count, sizeof(pla_level)), alphabet->count};
    char *text = pla_arena_array(memory, alphabet->count, PLA_CHARACTER_BYTES);
    if (!classes->items || !text)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < alphabet->count; i++, text += PLA_CHARACTER_BYTES) {
        pla_spell_character(alphabet->codes[i], text);
        classes->items[i] = (pla_level){.number = NAN, .text = text};
    }
    return PLA_OK;
}
