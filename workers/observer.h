/* How long work tells its caller what it is doing, and learns that it should stop. Every function
 * may be NULL, and may be called on any thread. */
#ifndef WORKERS_OBSERVER_H
#define WORKERS_OBSERVER_H

#include "solver/lrr/model.h"

typedef struct observer {
    void (*notice)(void *listener, const char *sentence);
    void (*progress)(void *listener, const char *activity, size_t done, size_t total);
    void (*solving)(void *listener, const solve_info *so_far);
    bool (*interrupted)(void *listener);
    void *listener;
} observer;

void observer_notice(const observer *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void observer_progress(const observer *self, const char *activity, size_t done, size_t total);
bool observer_interrupted(const observer *self);

#endif
