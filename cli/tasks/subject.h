/* What a task works on: the selected points of a store and its model, or else the points of input
 * files and a model that is solved on the spot. */
#ifndef CLI_TASKS_SUBJECT_H
#define CLI_TASKS_SUBJECT_H

#include "cli/core/inputs.h"
#include "cli/query/stores.h"
#include "ingest/files/table_writer.h"
#include "solver/tasks/labeller.h"

typedef struct subject {
    invocation *call;
    stored_points *points;
    int64_t end;   /* no point, selected or not, has an id from here on */
    int *labels;   /* room for a label per point */
    store *source; /* NULL for files */
    /* Only for files. */
    input_list *list;
    descriptor_settings descriptor;
    /* After subject_code. */
    model *fitted;
    int64_t epoch;
    double *codes, *scores;
} subject;

/* Reads the call's arguments: one store, or any inputs. Files always come with their matrices. */
spdlrr_status subject_open(invocation *call, bool with_matrices, subject **result,
                           spdlrr_error *error);
void subject_free(subject *task);
AUTO_DEFINE(subject, subject_free)

/* Finds the model and the points' codes, or if asked their outlier scores. A store gives both. */
spdlrr_status subject_code(subject *task, bool with_scores, spdlrr_error *error);

/* The stored clustering, or NULL if there is none or it is damaged. */
spdlrr_status subject_clustering(const subject *task, labeller **result, spdlrr_error *error);

/* Keeps a labeller in the store under `name`, if there is a store and unless --no-save says not to,
 * and sets "saved" in the result. A store that cannot be written costs only a notice, since the
 * answer stands. */
spdlrr_status subject_save(const subject *task, const char *name, const labeller *trained,
                           spdlrr_error *error);

/* The columns that every table of points begins with, and those cells of one point. */
#define POINT_COLUMNS "id", "source", "frame", "time"
void subject_put_point(const subject *task, table_writer *table, size_t index);

/* A list of each label's name and number of points. */
json_t *subject_count_labels(const subject *task, const labeller *trained);

/* --seed and --dictionary; --output and --no-save. */
extern const option subject_options[], training_options[];

#endif
