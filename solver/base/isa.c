#include "solver/base/isa.h"

#include <stdlib.h>
#include <string.h>

static isa supported(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return ISA_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    return ISA_AVX2;
#else
    return ISA_BASELINE;
#endif
}

isa isa_best(void) {
    const char *cap = getenv("SPDLRR_SIMD");
    isa best = supported();
    for (isa set = ISA_BASELINE; cap && set < best; set++)
        if (strcmp(cap, isa_name(set)) == 0)
            return set;
    return best;
}

const char *isa_name(isa set) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[set];
}
