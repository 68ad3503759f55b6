/* The plain C loops that hand packing is measured against. For a list, `n` holds the count and
 * then each offset and length; otherwise the block, and then each count and stride. */
#include <string.h>

#define LOOP(name) void name(char *restrict into, const char *restrict from, const size_t *restrict n)
#define ROWS(length) for (size_t i = 0; i < n[1]; i++) memcpy(into + i * (length), from + i * n[2], length)

LOOP(strided) { ROWS(64); }
LOOP(face_x) { ROWS(8); }
LOOP(face_y) { ROWS(n[0]); }
LOOP(face_z) { ROWS(n[0]); }

LOOP(indexed) {
    for (size_t i = 0; i < n[0]; into += n[2 + 2 * i++]) memcpy(into, from + n[1 + 2 * i], n[2 + 2 * i]);
}

LOOP(transpose) {
    size_t rows = n[1], columns = n[3];
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            ((double *)into)[column * rows + row] = ((const double *)from)[row * columns + column];
}
