#include "solver/base/pages.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "solver/base/memory.h"

static const size_t HUGE_PAGE = 2 << 20;

static void advise(void *part, size_t bytes, int advice) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)part % page;
    if (bytes > skipped)
        madvise((char *)part + skipped, (bytes - skipped) / page * page, advice);
}

/* Linux puts a whole number of huge pages on their boundary, and one costs less than the small
 * pages of a quarter of it. */
static size_t mapped_size(size_t bytes) {
    return bytes < HUGE_PAGE / 4 ? size_max(bytes, 1) : size_groups(bytes, HUGE_PAGE) * HUGE_PAGE;
}

void *pages_new(size_t bytes) {
    void *array =
        mmap(NULL, mapped_size(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (array == MAP_FAILED)
        return NULL;
    madvise(array, mapped_size(bytes), MADV_HUGEPAGE);
    return array;
}

void pages_free(void *array, size_t bytes) {
    if (array)
        munmap(array, mapped_size(bytes));
}

static spdlrr_status touch_page(void *array, size_t page, size_t worker, spdlrr_error *error) {
    (void)worker, (void)error;
    size_t offset = page ? page * HUGE_PAGE - (uintptr_t)array % HUGE_PAGE : 0;
    ((volatile char *)array)[offset] = 0;
    return SPDLRR_OK;
}

spdlrr_status pages_touch(pool *threads, void *array, size_t bytes, spdlrr_error *error) {
    size_t pages = bytes ? size_groups((uintptr_t)array % HUGE_PAGE + bytes, HUGE_PAGE) : 0;
    return pool_run(threads, pages, touch_page, array, error);
}

void *pages_scratch(size_t bytes) {
    void *array;
    if (posix_memalign(&array, 64, size_max(bytes, 1)) != 0)
        return NULL;
    if (bytes >= (size_t)1 << 22)
        advise(array, bytes, MADV_HUGEPAGE);
    return array;
}

void pages_discard(void *part, size_t bytes) {
    advise(part, bytes, MADV_DONTNEED);
}

/* The least limit in `file` of a control group and of those above it. Cuts `group` short. */
static size_t group_limit(const char *root, char *group, const char *file) {
    size_t least = SIZE_MAX;
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char path[PATH_MAX + 64], text[32];
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        FILE *stream = fopen(path, "re");
        if (!stream)
            continue;
        size_t limit = fgets(text, sizeof text, stream) ? strtoull(text, NULL, 10) : 0;
        least = limit ? size_min(least, limit) : least;
        fclose(stream);
    }
    return least;
}

static size_t control_group_limit(void) {
    size_t least = SIZE_MAX;
    FILE *stream = fopen("/proc/self/cgroup", "re");
    if (!stream)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, stream);) {
        line[strcspn(line, "\n")] = '\0';
        char *old = strstr(line, ":memory:");
        if (old)
            least = size_min(least, group_limit("/sys/fs/cgroup/memory", old + strlen(":memory:"),
                                                "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            least = size_min(least, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(stream);
    return least;
}

size_t pages_allowed(void) {
    size_t least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        least = size_min(least, space.rlim_cur);
    return size_min(least, control_group_limit());
}
