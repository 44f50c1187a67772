/* The inside of a labeller, for the files that train or store one. */
#ifndef SOLVER_TASKS_TRAINED_H
#define SOLVER_TASKS_TRAINED_H

#include "solver/tasks/features.h"
#include "solver/tasks/labeller.h"

struct labeller {
    labeller_kind kind;
    model *fitted;
    feature_map *map;
    predictor *rule; /* from features to labels */
    char **names;    /* one per class and a NULL, for g_strfreev */
};

#endif
