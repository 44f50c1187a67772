/* Keeps a store's model in step with its points. The steps, none of which uses a socket:
 *
 *     learner_choose   which points are atoms
 *     learner_load     their logarithms, from the cache where it has them
 *     learner_solve    from the previous model
 *     learner_commit   the result as the next epoch
 *     learner_save, learner_save_caches, learner_code   write it all down
 *
 * One thread at a time may use a learner. After a failure it is whole, and can go on. */
#ifndef WORKERS_LEARNER_H
#define WORKERS_LEARNER_H

#include "solver/lrr/solve.h"
#include "solver/lrr/team.h"
#include "store/caches.h"
#include "store/forget.h"
#include "store/models.h"
#include "store/settings.h"
#include "workers/observer.h"

typedef struct learner_settings {
    pool *threads;
    size_t memory; /* as for dictionary_new */
    bool live;     /* atoms keep coming, and epochs are many */
    observer observer;
    const team *members; /* NULL, or processes that share each solve; then nothing is cached */
} learner_settings;

typedef struct solve_request {
    bool force; /* solve even if the model is up to date */
    bool cold;
    bool svt;
} solve_request;

/* What a learner has computed so far. */
typedef struct learner_tally {
    uint64_t logs, gram_entries, codes;
} learner_tally;

typedef struct learner learner;

/* `target` is open for writing, and outlives the learner. */
spdlrr_status learner_new(store *target, const learner_settings *settings, learner **result,
                          spdlrr_error *error);
void learner_free(learner *self);
AUTO_DEFINE(learner, learner_free)

/* The current model or NULL, until the next commit, and its record. */
const model *learner_model(const learner *self);
epoch_record learner_record(const learner *self);
learner_tally learner_count(const learner *self);
/* The atoms last chosen, and the id below which all points were considered. */
id_list learner_atoms(const learner *self);
int64_t learner_covered(const learner *self);
/* What the store's settings, as of the last choice, mean for a solve. */
solve_settings learner_solve_settings(learner *self);

/* store_configure. A new lambda or tolerance puts the model out of date. */
spdlrr_status learner_configure(learner *self, const json_t *changes, spdlrr_error *error);

/* store_forget. If an atom goes, there is no model until the next commit. */
spdlrr_status learner_forget(learner *self, const forget_rule *rule, forgotten *outcome,
                             spdlrr_error *error);

/* `stale` tells whether there are atoms and the model is not theirs. */
spdlrr_status learner_choose(learner *self, bool *stale, spdlrr_error *error);
spdlrr_status learner_load(learner *self, spdlrr_error *error);
spdlrr_status learner_solve(learner *self, const solve_request *request, model **result,
                            spdlrr_error *error);
/* Retains `fitted`, a model of the chosen atoms however it was solved. */
spdlrr_status learner_commit(learner *self, const model *fitted, spdlrr_error *error);

/* The first four steps, as far as they are needed. */
spdlrr_status learner_update(learner *self, const solve_request *request, spdlrr_error *error);

/* Writes the model, if it is not in the store yet. */
spdlrr_status learner_save(learner *self, spdlrr_error *error);
bool learner_is_saved(const learner *self);

/* Caches those loaded atoms that are in `among` (NULL: all), until `deadline` of clock_seconds.
 * A cache that cannot be written costs only time, so the observer is told and nothing fails. */
void learner_save_caches(learner *self, const id_list *among, double deadline, bool bulk);

/* Stores the atoms' codes, and codes the points that have none. */
spdlrr_status learner_code(learner *self, spdlrr_error *error);

/* All the steps, for a store that no one else is adding to. */
spdlrr_status learner_settle(learner *self, const solve_request *request, spdlrr_error *error);

#endif
