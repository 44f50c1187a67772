#include "ingest/lazy.h"

#include <dlfcn.h>
#include <string.h>

spdlrr_status lazy_load(const char *library, const char *const *names, void *table,
                        spdlrr_error *error) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return FAIL(error, SPDLRR_IO, "this input needs %s, which did not load: %s", library,
                    dlerror());
    for (size_t k = 0; names[k]; k++) {
        void *function = dlsym(handle, names[k]);
        if (!function)
            return FAIL(error, SPDLRR_IO, "%s has no %s: build spdlrr again", library, names[k]);
        memcpy((char *)table + k * sizeof function, &function, sizeof function);
    }
    return SPDLRR_OK;
}
