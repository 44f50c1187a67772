/* The choice of instruction set. simd.h is the other half, for the kernels themselves. */
#ifndef SOLVER_BASE_ISA_H
#define SOLVER_BASE_ISA_H

typedef enum isa {
    ISA_BASELINE,
    ISA_AVX2,
    ISA_AVX512,
} isa;

/* The widest set that this processor runs, capped by SPDLRR_SIMD=baseline|avx2|avx512. */
isa isa_best(void);
const char *isa_name(isa set);

/* A kernel file defines `const type SIMD_NAME(name) = {...}`, a table of its functions.
 * ISA_DECLARE(type, name) declares every variant, and ISA_SELECT(set, name) points at one. */
#ifdef __x86_64__
#define ISA_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define ISA_SELECT(set, name)                                                                      \
    ((set) == ISA_AVX512 ? &name##_avx512 : (set) == ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define ISA_DECLARE(type, name) extern const type name##_baseline
#define ISA_SELECT(set, name) ((void)(set), &name##_baseline)
#endif

#endif
