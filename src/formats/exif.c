/* The one tag of EXIF that changes the pixels. The block is laid out as a TIFF file: a byte order,
 * the number 42, and the offset of a directory, which is a count and then entries of 12 bytes. */
#include <string.h>

#include "formats/picture.h"

enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, VALUE_OFFSET = 8, ORIENTATION_TAG = 0x112, SHORT = 3 };

static size_t number_at(const uint8_t *tiff, size_t offset, size_t bytes) {
    size_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | tiff[offset + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

int pla_exif_orientation(const uint8_t *tiff, size_t size) {
    if (size < HEADER_BYTES || (memcmp(tiff, "II*\0", 4) != 0 && memcmp(tiff, "MM\0*", 4) != 0))
        return 0;
    size_t at = number_at(tiff, 4, 4);
    if (at > size - 2)
        return 0;
    size_t count = number_at(tiff, at, 2);
    for (at += 2; count > 0 && size - at >= ENTRY_BYTES; count--, at += ENTRY_BYTES)
        if (number_at(tiff, at, 2) == ORIENTATION_TAG) {
            size_t bytes = number_at(tiff, at + 2, 2) == SHORT ? 2 : 4;
            size_t value = number_at(tiff, at + VALUE_OFFSET, bytes);
            return value <= 8 ? (int)value : 0;
        }
    return 0;
}
