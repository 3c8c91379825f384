#include "encoders/algebra.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

enum { ROUNDS = 24 }; /* training makes up for a subspace that has not quite settled */

/* Modified Gram-Schmidt. A row that the earlier ones span becomes zero. */
static void orthonormalise(double *rows, size_t count, size_t size) {
    for (double *row = rows; row < rows + count * size; row += size) {
        double before = pla_dot(row, row, size);
        for (const double *earlier = rows; earlier < row; earlier += size) {
            double shared = pla_dot(row, earlier, size);
            for (size_t t = 0; t < size; t++)
                row[t] -= shared * earlier[t];
        }
        double after = pla_dot(row, row, size),
               scale = after > 1e-18 * before ? 1 / sqrt(after) : 0;
        for (size_t t = 0; t < size; t++)
            row[t] *= scale;
    }
}

/* Orthogonal iteration. */
void pla_leading_directions(const double *matrix, size_t size, size_t rank, double *directions,
                            double *scratch) {
    pla_random stream = pla_random_stream(0, PLA_RANDOM_WEIGHTS, 0);
    for (size_t i = 0; i < rank * size; i++)
        directions[i] = pla_random_normal(&stream);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t r = 0; r < rank; r++)
            for (size_t t = 0; t < size; t++)
                scratch[r * size + t] = pla_dot(directions + r * size, matrix + t * size, size);
        orthonormalise(scratch, rank, size);
        memcpy(directions, scratch, rank * size * sizeof *scratch);
    }
}

/* Cholesky: the lower triangle becomes C, with C Cᵀ = the matrix. */
static void factorise(double *matrix, size_t size) {
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - pla_dot(row, matrix + j * size, j)) / matrix[j * size + j];
        row[i] = sqrt(row[i] - pla_dot(row, row, i));
    }
}

void pla_divide_rows(double *rows, size_t count, double *matrix, size_t size) {
    factorise(matrix, size);
    for (double *row = rows; row < rows + count * size; row += size) {
        for (size_t i = 0; i < size; i++)
            row[i] = (row[i] - pla_dot(row, matrix + i * size, i)) / matrix[i * size + i];
        for (size_t i = size; i-- > 0;) {
            row[i] /= matrix[i * size + i];
            for (size_t j = 0; j < i; j++)
                row[j] -= row[i] * matrix[i * size + j];
        }
    }
}
