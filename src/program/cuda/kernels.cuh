/* The parts that generated kernels are made of. This file is embedded in the module, and compiled
 * at run time with each program's kernels. Sums have a fixed order, so runs repeat exactly. */
#include "kernels/formulas.h"
#include "program/cuda/arguments.h"

/* Asking for few blocks frees the registers in which a product starts all its loads at once. */
#define KERNEL extern "C" __global__ void __launch_bounds__(PLA_BLOCK_THREADS, 2)
#define PLA_INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

/* ---- The formulas, one element at a time ---- */

typedef float vec;

PLA_INLINE vec splat(float x) {
    return x;
}

PLA_INLINE vec if_above(vec a, vec b, vec yes, vec no) {
    return a > b ? yes : no;
}

PLA_INLINE vec maximum(vec a, vec b) {
    return if_above(a, b, a, b);
}

PLA_INLINE vec minimum(vec a, vec b) {
    return if_above(b, a, a, b);
}

PLA_INLINE vec root(vec x) {
    return sqrtf(x);
}

PLA_INLINE vec power_of_two(vec n) {
    return __uint_as_float(__float_as_uint(n + (0x1p23f + 127)) << 23);
}

PLA_INLINE vec binary_exponent(vec x) {
    return (__float_as_int(x) >> 23) - 127;
}

#include "kernels/functions.h"

typedef vec Formula(vec x, vec y, vec z, vec p, vec q, vec r);

#define X(name, inputs, value)                                                                     \
    PLA_INLINE vec name(vec x, vec y, vec z, vec p, vec q, vec r) {                                \
        return value;                                                                              \
    }
PLA_FORMULAS(X)
#undef X

/* ---- Warps and launches ---- */

/* A kernel is launched while those before it finish, and waits for their results here. */
PLA_INLINE void await_inputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Over each group of LANES neighbouring threads, with the result in all of them. */
template <int LANES> PLA_INLINE float lane_sum(float x) {
    UNROLL for (int bit = 1; bit < LANES; bit *= 2) x += __shfl_xor_sync(~0u, x, bit);
    return x;
}

template <int LANES> PLA_INLINE float lane_maximum(float x) {
    UNROLL for (int bit = 1; bit < LANES; bit *= 2) x = maximum(x, __shfl_xor_sync(~0u, x, bit));
    return x;
}

#define LOWEST __uint_as_float(0xff800000) /* −∞ */

/* ---- Memory ---- */

struct Matrix {
    float *at;
    int rows, columns;
    size_t stride;

    PLA_INLINE float &operator()(int row, int column) const { return at[row * stride + column]; }
};

PLA_INLINE float fed(const pla_gpu_port &port, int slot, int slots) {
    return port.scalars[(int)*port.step * slots + slot];
}

/* A row of this step's batch, counted from the start of the chunk. */
PLA_INLINE size_t chunk_row(const pla_gpu_port &port, int row) {
    return (size_t)(int)*port.step * port.full_batch + row;
}

/* Of labels, a tensor of `columns` columns has the last. */
PLA_INLINE float source_value(const pla_source &source, size_t row, int column, int columns) {
    if (source.type == PLA_SOURCE_LABELS)
        return ((const int *)source.values)[row] == (int)source.columns - columns + column;
    size_t index = row * source.columns + column;
    float value = source.type == PLA_SOURCE_BYTES ? ((const unsigned char *)source.values)[index]
                                                  : ((const float *)source.values)[index];
    return source.scale ? (value - source.offset[column]) * source.scale[column] : value;
}

/* Four rows by four columns: what a thread multiplies at a time. */
struct Square {
    float at[4][4];
};

/* From that corner of the matrix, or of its transpose; zero beyond the edges. */
template <bool TRANSPOSED> PLA_INLINE Square square_of(const Matrix &matrix, int top, int left) {
    int row = TRANSPOSED ? left : top, column = TRANSPOSED ? top : left;
    Square square;
    UNROLL for (int r = 0; r < 4; r++) {
        float4 line = {};
        if (row + r < matrix.rows && column < matrix.columns)
            line = *(const float4 *)&matrix(row + r, column);
        const float values[] = {line.x, line.y, line.z, line.w};
        UNROLL for (int c = 0; c < 4; c++) {
            bool padding = matrix.columns % 4 != 0 && column + c >= matrix.columns;
            (TRANSPOSED ? square.at[c][r] : square.at[r][c]) = padding ? 0 : values[c];
        }
    }
    return square;
}

/* A scalar stands for a row of it. */
template <bool TRANSPOSED> PLA_INLINE Square square_of(float x, int, int) {
    return {{{x, x, x, x}}};
}

PLA_INLINE void multiply_add(const Square &a, const Square &b, Square &sum) {
    UNROLL for (int k = 0; k < 4; k++) {
        UNROLL for (int r = 0; r < 4; r++) {
            UNROLL for (int c = 0; c < 4; c++) sum.at[r][c] += a.at[r][k] * b.at[k][c];
        }
    }
}

/* ---- A block's share of a tensor. Each thread keeps its own elements in registers. ---- */

template <int ROWS, int COLUMNS> struct Tile {
    static constexpr int SIZE = ROWS * COLUMNS;
    static constexpr int OWN = (SIZE + PLA_BLOCK_THREADS - 1) / PLA_BLOCK_THREADS;
#define EACH(i) UNROLL for (int i = 0; i < OWN; i++)

    struct Values {
        float at[OWN];

        PLA_INLINE Values(float all = 0) { EACH(i) at[i] = all; }
    };

    int rows, columns; /* of the whole tensor */
    int top, left;

    PLA_INLINE Tile(int rows, int columns) : rows(rows), columns(columns) {
        unsigned across = (columns + COLUMNS - 1) / COLUMNS;
        top = blockIdx.x / across * ROWS;
        left = blockIdx.x % across * COLUMNS;
    }

    /* Where the thread's element i is: within the tile, and within the tensor. */
    PLA_INLINE unsigned place(int i) const {
        return threadIdx.x + i * PLA_BLOCK_THREADS;
    }
    PLA_INLINE int row(int i) const {
        return top + place(i) / COLUMNS;
    }
    PLA_INLINE int column() const {
        return left + threadIdx.x % COLUMNS;
    }
    PLA_INLINE bool has(int i) const {
        return place(i) < SIZE && row(i) < rows && column() < columns;
    }

    /* A single row or column is repeated. */
    PLA_INLINE Values load(const Matrix &from) const {
        Values x;
        EACH(i) {
            if (has(i))
                x.at[i] = from(from.rows == 1 ? 0 : row(i), from.columns == 1 ? 0 : column());
        }
        return x;
    }

    PLA_INLINE void store(Values x, const Matrix &to) const {
        EACH(i) {
            if (has(i))
                to(row(i), column()) = x.at[i];
        }
    }

    PLA_INLINE Values gather(const pla_gpu_port &port, int which) const {
        const pla_source source = port.sources[which];
        Values x;
        EACH(i) {
            if (has(i))
                x.at[i] =
                    source_value(source, port.rows[chunk_row(port, row(i))], column(), columns);
        }
        return x;
    }

    PLA_INLINE void scatter(const pla_gpu_port &port, Values x) const {
        store(x,
              Matrix{port.results + chunk_row(port, 0) * columns, rows, columns, (size_t)columns});
    }

    /* Each warp has its own tally: the atomic only spares it the wait for the old value. */
    PLA_INLINE void tally(const pla_gpu_port &port, Values x) const {
        float sum = 0;
        EACH(i) sum += has(i) ? x.at[i] : 0;
        sum = lane_sum<32>(sum);
        if (threadIdx.x % 32 == 0)
            atomicAdd(&port.tallies[(size_t)blockIdx.x * PLA_BLOCK_WARPS + threadIdx.x / 32], sum);
    }

    template <Formula formula>
    PLA_INLINE Values map(Values x, Values y, Values z, Values p, Values q, Values r) const {
        EACH(i) x.at[i] = formula(x.at[i], y.at[i], z.at[i], p.at[i], q.at[i], r.at[i]);
        return x;
    }

    /* For rows of at most PLA_NARROW columns. */
    PLA_INLINE Values log_softmax(Values x) const {
        EACH(i) {
            x.at[i] -= lane_maximum<PLA_NARROW>(has(i) ? x.at[i] : LOWEST);
            x.at[i] -= logarithm(lane_sum<PLA_NARROW>(has(i) ? exponential(x.at[i]) : 0));
        }
        return x;
    }

    /* A small product waits for memory more than it computes. So the threads form teams that each
     * cover the tile with squares and take every TEAMS-th square of the depth: many loads are then
     * under way at once. The teams' sums meet in shared memory. */
    template <bool TRANSPOSE_A, bool TRANSPOSE_B, class Left>
    PLA_INLINE Values product(const Left &a, const Matrix &b) const {
        constexpr int SQUARES = SIZE / 16, TEAMS = PLA_BLOCK_THREADS / SQUARES;
        __shared__ float4 parts[TEAMS][ROWS][COLUMNS / 4];
        const int depth = TRANSPOSE_B ? b.columns : b.rows, team = threadIdx.x / SQUARES;
        const int down = threadIdx.x % SQUARES / (COLUMNS / 4),
                  across = threadIdx.x % (COLUMNS / 4);

        Square sum = {};
#pragma unroll 4
        for (int k = 0; k < depth; k += 4 * TEAMS)
            multiply_add(square_of<TRANSPOSE_A>(a, top + 4 * down, k + 4 * team),
                         square_of<TRANSPOSE_B>(b, k + 4 * team, left + 4 * across), sum);
        UNROLL for (int r = 0; r < 4; r++) {
            const float *line = sum.at[r];
            parts[team][4 * down + r][across] = {line[0], line[1], line[2], line[3]};
        }
        __syncthreads();

        Values x;
        EACH(i) {
            if (has(i))
                UNROLL for (int t = 0; t < TEAMS; t++) {
                    if (4 * t < depth)
                        x.at[i] += ((const float *)parts[t])[place(i)];
                }
        }
        return x;
    }
};

/* ---- Kernels in which a warp goes along a row ---- */

#define ALONG(c, matrix) for (int c = threadIdx.x % 32; c < (matrix).columns; c += 32)

PLA_INLINE int warp_row() {
    return blockIdx.x * PLA_BLOCK_WARPS + threadIdx.x / 32;
}

PLA_INLINE void totals_of_rows(const Matrix &in, const Matrix &out) {
    const int row = warp_row();
    if (row >= in.rows)
        return;
    float sum = 0;
    ALONG(c, in) sum += in(row, c);
    sum = lane_sum<32>(sum);
    ALONG(c, out) out(row, c) = sum;
}

PLA_INLINE void log_softmax_of_rows(const Matrix &in, const Matrix &out) {
    const int row = warp_row();
    if (row >= in.rows)
        return;
    float most = LOWEST, sum = 0;
    ALONG(c, in) most = maximum(most, in(row, c));
    most = lane_maximum<32>(most);
    ALONG(c, in) sum += exponential(in(row, c) - most);
    const float shift = logarithm(lane_sum<32>(sum));
    ALONG(c, in) out(row, c) = (in(row, c) - most) - shift;
}
