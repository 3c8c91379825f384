#include "data/bands.h"

bool pla_count_bands(const pla_data *data, const uint32_t *rows, size_t count, size_t grain,
                     size_t sizes[PLA_MOST_BANDS]) {
    size_t longest = 0, steps = 0;
    memset(sizes, 0, PLA_MOST_BANDS * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        size_t length = pla_row_length(data, rows[i]);
        sizes[pla_band_of(length, grain)]++;
        longest = length > longest ? length : longest;
        steps += length;
    }
    return sizes[pla_band_of(longest, grain)] < count && pla_padding_wastes(count, longest, steps);
}
