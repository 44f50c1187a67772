#include "solver/lrr/keep.h"

#include "solver/base/memory.h"
#include "solver/base/random.h"

static int compare_hashes(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

spdlrr_status keep_choose(spdlrr_keep policy, size_t size, const int64_t *ids, size_t count,
                          bool *kept, spdlrr_error *error) {
    size = size_min(size, count);
    size_t recent = policy == SPDLRR_KEEP_RECENT  ? size
                    : policy == SPDLRR_KEEP_MIXED ? size / 4
                                                  : 0;
    if (size == count)
        recent = count;
    size_t older = count - recent, spread = size - recent;
    AUTO_FREE uint64_t *hashes = NEW(uint64_t, older, 1);
    if (!hashes)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < older; k++)
        hashes[k] = random_hash((uint64_t)ids[k]);
    qsort(hashes, older, sizeof *hashes, compare_hashes);
    for (size_t k = 0; k < count; k++)
        kept[k] = k >= older || (spread > 0 && random_hash((uint64_t)ids[k]) <= hashes[spread - 1]);
    return SPDLRR_OK;
}
