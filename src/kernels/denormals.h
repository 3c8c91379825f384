/* Denormal numbers cost up to a hundred cycles each, and decaying averages are full of them. A step
 * runs with them flushed to zero, and then gives the caller's mode back. */
#ifndef PLA_KERNELS_DENORMALS_H
#define PLA_KERNELS_DENORMALS_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { PLA_FLUSH_DENORMALS = 0x8040 }; /* MXCSR's FTZ and DAZ */
static inline uint64_t pla_float_mode(void) {
    return _mm_getcsr();
}
static inline void pla_set_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { PLA_FLUSH_DENORMALS = 1 << 24 }; /* FPCR's FZ */
static inline uint64_t pla_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void pla_set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
enum { PLA_FLUSH_DENORMALS = 0 };
static inline uint64_t pla_float_mode(void) {
    return 0;
}
static inline void pla_set_float_mode(uint64_t mode) {
    (void)mode;
}
#endif

#endif
