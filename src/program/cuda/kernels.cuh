/* The parts that generated kernels are made of. The .cuh files are embedded in the module, and
 * compiled at run time with each program's kernels. Sums have a fixed order, so runs repeat
 * exactly.
 */
#include "kernels/formulas.h"
#include "kernels/geometry.h"
#include "program/cuda/arguments.h"

/* Asking for few blocks frees the registers in which a product starts all its loads at once. */
#define KERNEL extern "C" __global__ void __launch_bounds__(PLA_BLOCK_THREADS, 2)
#define PLA_INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

/* Makes a function of the expression that follows. */
#define AT(...) [&](int row, int column) -> decltype(auto) { return __VA_ARGS__; }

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

template <int COUNT> struct Slots { pla_gpu_slot of[COUNT ? COUNT : 1]; };

/* A kernel is launched while the one before it finishes, and waits for that one's results here. The
 * next can be let in at once, if it has something to load meanwhile. */
template <bool LETS_START> PLA_INLINE void await_inputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    if (LETS_START)
        asm volatile("griddepcontrol.launch_dependents;");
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

/* ---- Operands ---- */

struct Matrix {
    float *at;
    int rows, columns;
    size_t stride;
    int positions; /* the rows of each sample; 0 if its rows are not the samples' */

    PLA_INLINE float &operator()(int row, int column) const { return at[row * stride + column]; }
};

/* An operand that is a matrix or, if it is absent, zero. */
struct Optional : Matrix {
    bool present;

    PLA_INLINE Optional(const Matrix &matrix) : Matrix(matrix), present(true) {}
    PLA_INLINE Optional(float) : Matrix{}, present(false) {}
};

/* An operand that is a constant, or a matrix of one element. */
struct Scalar {
    float value;

    PLA_INLINE Scalar(float x) : value(x) {}
    PLA_INLINE Scalar(const Matrix &matrix) : value(*matrix.at) {}
};

#include "program/cuda/port.cuh"
#include "program/cuda/rows.cuh"
#include "program/cuda/samples.cuh"
#include "program/cuda/tiles.cuh"

#include "program/cuda/spectra.cuh"
