/* Shared by learner.c, which solves, and learner_saving.c, which writes the results down. */
#ifndef WORKERS_LEARNER_STATE_H
#define WORKERS_LEARNER_STATE_H

#include <glib.h>

#include "solver/lrr/keeper.h"
#include "workers/learner.h"

struct learner {
    store *target;
    learner_settings settings;
    store_settings stored;

    keeper *rule; /* NULL when the choice must start again from the first point */
    size_t size;
    int64_t covered;
    GArray *chosen;

    dictionary *atoms;
    GArray *loaded; /* the dictionary's ids, rising */
    bool refreshed; /* it has all their logarithms */
    bool warned;    /* about logarithms that do not fit in memory */

    model *fitted;
    bool withdrawn; /* an atom was forgotten, so `fitted` serves only as a start */
    bool outdated;  /* the settings have changed since */
    epoch_record record;
    int64_t last_epoch, epoch_limit;
    GArray *unsaved; /* records */

    uint64_t gram_entries, codes;
};

static inline id_list ids_of(const GArray *ids) {
    return (id_list){(const int64_t *)ids->data, ids->len};
}

#endif
