#include "solver/api/handles.h"
#include "solver/lrr/keeper.h"
#include "solver/lrr/solve.h"

struct spdlrr_solver {
    pool *threads;
    solve_settings solve;
    size_t size; /* the most atoms; 0 until the dimension gives the default */
    const char *policy;
    size_t dimension;
    dictionary *atoms; /* NULL until the first points */
    int64_t *ids;      /* of the atoms, rising */
    int64_t next_id;
    model *latest;
};

AUTO_DEFINE(spdlrr_solver, spdlrr_solver_free)

static spdlrr_status begin_dictionary(spdlrr_solver *solver, size_t d, spdlrr_error *error) {
    if (solver->atoms)
        return SPDLRR_OK;
    TRY(dictionary_new(solver->threads, d, 0, &solver->atoms, error));
    solver->dimension = d;
    solver->size = solver->size ? solver->size : dictionary_default_size(d);
    return SPDLRR_OK;
}

/* The atoms among the present ones and `count` arrivals, for free(). A point that the rule once
 * dropped is never wanted again, so the history need not be offered. */
static int64_t *choose_atoms(const spdlrr_solver *solver, const int64_t *arrivals, size_t count,
                             size_t *chosen) {
    size_t present = dictionary_size(solver->atoms), size = size_min(solver->size, present + count);
    AUTO(keeper) keeper *rule = keeper_new(size, solver->policy);
    int64_t *ids = rule ? NEW(int64_t, size, 1) : NULL;
    if (!ids)
        return NULL;
    for (size_t k = 0; k < present + count; k++)
        keeper_offer(rule, k < present ? solver->ids[k] : arrivals[k - present]);
    *chosen = keeper_list(rule, ids);
    return ids;
}

/* `arrivals` rise, from beyond every present atom. */
static spdlrr_status take_in(spdlrr_solver *solver, const int64_t *arrivals, const double *matrices,
                             size_t count, spdlrr_error *error) {
    size_t chosen, kept = 0, d = solver->dimension;
    AUTO_FREE int64_t *ids = choose_atoms(solver, arrivals, count, &chosen);
    if (!ids)
        return FAIL_MEMORY(error);
    TRY(dictionary_reserve(solver->atoms, chosen, error));
    for (size_t k = 0, present = dictionary_size(solver->atoms); k < present; k++) {
        if (kept < chosen && ids[kept] == solver->ids[k])
            kept++;
        else
            dictionary_remove(solver->atoms, solver->ids[k]);
    }
    free(solver->ids);
    solver->ids = TAKE(ids);
    for (size_t k = 0; kept < chosen; k++) {
        if (arrivals[k] == solver->ids[kept]) {
            TRY(dictionary_add(solver->atoms, arrivals[k], matrices + k * d * d, error));
            kept++;
        }
    }
    return SPDLRR_OK;
}

static spdlrr_status configure(spdlrr_solver *solver, const spdlrr_settings *settings,
                               spdlrr_error *error) {
    static const char *const policies[] = {"spread", "recent", "mixed"};
    if ((size_t)settings->keep >= sizeof policies / sizeof *policies)
        return FAIL(error, SPDLRR_INVALID, "`keep` is spread, recent or mixed");
    solver->policy = policies[settings->keep];
    solver->size = settings->dictionary;
    solver->solve = solve_defaults();
    solver->solve.lambda = settings->lambda;
    if (settings->tolerance != 0)
        solver->solve.tolerance = settings->tolerance;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_solver_new(spdlrr_context *context, const spdlrr_settings *settings,
                                const spdlrr_model *previous, int64_t next_id,
                                spdlrr_solver **result, spdlrr_error *error) {
    AUTO(spdlrr_solver) spdlrr_solver *solver = NEW(spdlrr_solver, 1, 1);
    if (!solver)
        return FAIL_MEMORY(error);
    solver->threads = pool_of(context);
    solver->next_id = next_id;
    TRY(configure(solver, settings ? settings : &(spdlrr_settings){0}, error));
    const model *before = model_of(previous);
    if (next_id <= (before ? before->ids[before->atoms - 1] : -1))
        return FAIL(error, SPDLRR_INVALID, "the next id must be beyond those of the model's atoms");
    if (before) {
        solver->latest = model_retain(before);
        TRY(begin_dictionary(solver, before->dimension, error));
        TRY(take_in(solver, before->ids, before->matrices, before->atoms, error));
    }
    *result = TAKE(solver);
    return SPDLRR_OK;
}

void spdlrr_solver_free(spdlrr_solver *solver) {
    if (!solver)
        return;
    if (solver->atoms)
        dictionary_free(solver->atoms);
    spdlrr_model_free((spdlrr_model *)solver->latest);
    free(solver->ids);
    free(solver);
}

spdlrr_status spdlrr_solver_add(spdlrr_solver *solver, const spdlrr_points *points,
                                size_t *repaired, spdlrr_error *error) {
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, solver->dimension, &matrices, repaired, error));
    TRY(begin_dictionary(solver, points->dimension, error));
    AUTO_FREE int64_t *ids = NEW(int64_t, points->count, 1);
    if (!ids)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < points->count; k++)
        ids[k] = solver->next_id + (int64_t)k;
    TRY(take_in(solver, ids, matrices, points->count, error));
    solver->next_id += (int64_t)points->count;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_solver_solve(spdlrr_solver *solver, spdlrr_model **result,
                                  spdlrr_error *error) {
    if (!solver->atoms || dictionary_size(solver->atoms) == 0)
        return FAIL(error, SPDLRR_INVALID, "there are no points to solve for");
    model *fitted;
    TRY(solve_factored(solver->atoms, &solver->solve, solver->latest, &fitted, error));
    spdlrr_model_free((spdlrr_model *)solver->latest);
    solver->latest = model_retain(fitted);
    *result = (spdlrr_model *)fitted;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_fit(spdlrr_context *context, const spdlrr_points *points,
                         const spdlrr_settings *settings, spdlrr_model **result,
                         spdlrr_error *error) {
    AUTO(spdlrr_solver) spdlrr_solver *solver = NULL;
    TRY(spdlrr_solver_new(context, settings, NULL, 0, &solver, error));
    TRY(spdlrr_solver_add(solver, points, NULL, error));
    return spdlrr_solver_solve(solver, result, error);
}
