/* Requests and their answers as JSON, the same from a server as from a store's file. Each answer
 * is added to the object `reply`. docs/protocol.md lists the fields. */
#ifndef WORKERS_ANSWERS_H
#define WORKERS_ANSWERS_H

#include "workers/learner.h"
#include "workers/message.h"

/* A model and its record. Without a model, only the epoch may be set. */
typedef struct epoch_model {
    model *fitted;
    epoch_record record;
} epoch_model;

void epoch_model_clear(epoch_model *held);
#define AUTO_EPOCH __attribute__((cleanup(epoch_model_clear)))

/* Null where the number is not finite. */
json_t *json_number(double number);
/* The point's id, source, frame and time, and its label if it has one. */
json_t *point_to_json(const stored_points *points, size_t index);
/* The epoch, atoms, rank, lambda, objective, gap, converged and passes. */
void record_to_json(const epoch_record *record, json_t *object);

/* "source", "since" and "until". The source points into `header`. */
spdlrr_status selection_from_json(const json_t *header, selection *chosen, spdlrr_error *error);
void selection_to_json(const selection *chosen, json_t *header);

/* Queries. `covered` is the id below which the solver has seen all points. */
spdlrr_status answer_status(store *source, const epoch_record *record, int64_t covered,
                            json_t *reply, spdlrr_error *error);
spdlrr_status answer_get(store *source, const epoch_model *current, pool *threads,
                         const message *request, json_t *reply, spdlrr_error *error);
spdlrr_status answer_similar(store *source, const epoch_model *current, pool *threads,
                             const message *request, json_t *reply, spdlrr_error *error);

/* Changes. A solve is `settled` as by learner_settle, or else only updates and saves the model. */
spdlrr_status answer_solve(store *target, learner *solver, bool settled, const message *request,
                           json_t *reply, spdlrr_error *error);
spdlrr_status answer_forget(store *target, learner *solver, const message *request, json_t *reply,
                            spdlrr_error *error);
spdlrr_status answer_label(store *target, const message *request, json_t *reply,
                           spdlrr_error *error);

#endif
