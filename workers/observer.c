#include "workers/observer.h"

#include <glib.h>

void observer_notice(const observer *self, const char *format, ...) {
    if (!self->notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->notice(self->listener, sentence);
}

void observer_progress(const observer *self, const char *activity, size_t done, size_t total) {
    if (self->progress)
        self->progress(self->listener, activity, done, total);
}

bool observer_interrupted(const observer *self) {
    return self->interrupted && self->interrupted(self->listener);
}
