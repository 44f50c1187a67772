/* Requests from the leader to every share of the rows, its own included. Alone, a process is a
 * team of one, so there is one solver. */
#include "solver/lrr/rows.h"

#include <math.h>
#include <string.h>

#include "solver/lrr/share.h"
#include "solver/lrr/solve.h"

/* The default lambda is this share of a row's capped squared distances, on average. */
static const double RELATIVE_LAMBDA = 1e-3;

typedef enum operation {
    SPREAD,
    SET_LAMBDA,
    SWEEP,
    SOLVE,
    UPDATE_DUAL,
    TRACE,
    ROUNDING,
    APPLY,
    GATHER,
    COUNT, /* the logarithms that the other members computed since last asked */
    ATOMS,
    DISMISS,
} operation;

/* The sizes count doubles. For ATOMS, k is the dimension and `out` the room to reserve. */
typedef struct request {
    operation what;
    size_t k, in, out;
} request;

struct rows {
    const team *members;
    dictionary *atoms;
    share *part;
    size_t n, k, passes;
};

/* Writes one member's term of the answer, which is a sum over the team. */
static spdlrr_status answer(dictionary *atoms, share *part, request asked, const double *in,
                            double *out, spdlrr_error *error) {
    size_t k = asked.k, n = atoms->size;
    switch (asked.what) {
    case SPREAD:
        return slots_spread(atoms, out, error);
    case SET_LAMBDA:
        share_set_lambda(part, *in);
        break;
    case SWEEP:
        return share_sweep(part, k, in, in + k * n, in + k * n + k, out, error);
    case SOLVE:
        return share_solve(part, in, out, error);
    case UPDATE_DUAL:
        return share_update_dual(part, error);
    case TRACE:
        *out = dual_trace(share_dual(part));
        break;
    case ROUNDING:
        *out = share_rounding(part);
        break;
    case APPLY:
        return dual_apply(share_dual(part), k, in, out, error);
    case GATHER:
        share_gather(part, out);
        break;
    case COUNT:
        *out = atoms->members->member ? (double)atomic_exchange(&atoms->computed, 0) : 0;
        break;
    case ATOMS:
    case DISMISS:
        break;
    }
    return SPDLRR_OK;
}

/* The leader sends `asked`; the others receive it. */
static request exchange(const team *members, request asked) {
    double header[] = {asked.what, (double)asked.k, (double)asked.in, (double)asked.out};
    members->broadcast(members->transport, header, sizeof header / sizeof *header);
    return (request){(operation)header[0], (size_t)header[1], (size_t)header[2], (size_t)header[3]};
}

static void announce(const team *members, request asked, const double *in) {
    if (members)
        members->broadcast(members->transport, (double *)in, exchange(members, asked).in);
}

/* If the leader's share fails it still takes part in the sum, so that the team stays in step. */
static spdlrr_status ask(rows *all, request asked, const double *in, double *out,
                         spdlrr_error *error) {
    announce(all->members, asked, in);
    spdlrr_status status = answer(all->atoms, all->part, asked, in, out, error);
    if (all->members && asked.out)
        all->members->reduce(all->members->transport, out, asked.out);
    return status;
}

spdlrr_status rows_new(dictionary *atoms, rows **result, spdlrr_error *error) {
    AUTO(rows) rows *all = NEW(rows, 1, 1);
    if (!all)
        return FAIL_MEMORY(error);
    all->members = atoms->members;
    all->atoms = atoms;
    all->n = atoms->size;
    TRY(slots_compact(atoms, error));
    request asked = {ATOMS, atoms->d, all->n * atoms->d * atoms->d, atoms->capacity * LANES};
    announce(all->members, asked, atoms->matrices);
    TRY(share_new(atoms, &all->part, error));
    *result = TAKE(all);
    return SPDLRR_OK;
}

void rows_free(rows *all) {
    if (all)
        share_free(all->part);
    free(all);
}

size_t rows_passes(const rows *all) {
    return all->passes;
}

spdlrr_status rows_set_lambda(rows *all, double *lambda, spdlrr_error *error) {
    if (*lambda == 0) {
        TRY(ask(all, (request){SPREAD, .out = 1}, NULL, lambda, error));
        *lambda = fmax(RELATIVE_LAMBDA * *lambda / (double)all->n, SOLVE_MIN_LAMBDA);
    }
    return ask(all, (request){SET_LAMBDA, .in = 1}, lambda, NULL, error);
}

static spdlrr_status sweep(rows *all, size_t k, const double *basis, const double *weights,
                           const double *wanted, double *totals, spdlrr_error *error) {
    size_t n = all->n, groups = size_groups(n, LANES), swept = 0;
    request asked = {SWEEP, k, k * n + k + groups, 1 + k * k};
    AUTO_FREE double *in = NEW(double, 1, asked.in);
    if (!in)
        return FAIL_MEMORY(error);
    memcpy(in, basis, k * n * sizeof *in);
    memcpy(in + k * n, weights, k * sizeof *in);
    double *flags = in + k * n + k;
    for (size_t slot = 0; slot < n; slot++)
        if ((!wanted || wanted[slot] != 0) && flags[slot / LANES] == 0) {
            flags[slot / LANES] = 1;
            swept++;
        }
    all->k = k;
    all->passes += 2 * swept > groups;
    return ask(all, asked, in, totals, error);
}

spdlrr_status rows_sweep(rows *all, size_t k, const double *basis, const double *weights,
                         double *totals, spdlrr_error *error) {
    return sweep(all, k, basis, weights, NULL, totals, error);
}

spdlrr_status rows_sweep_some(rows *all, size_t k, const double *basis, const double *weights,
                              const double *wanted, spdlrr_error *error) {
    AUTO_FREE double *totals = NEW(double, 1, 1 + k * k);
    if (!totals)
        return FAIL_MEMORY(error);
    return sweep(all, k, basis, weights, wanted, totals, error);
}

spdlrr_status rows_solve(rows *all, const double *precision, double *totals, spdlrr_error *error) {
    size_t k = all->k;
    return ask(all, (request){SOLVE, k, k * k, 1 + k * k}, precision, totals, error);
}

spdlrr_status rows_update_dual(rows *all, spdlrr_error *error) {
    all->passes++;
    return ask(all, (request){.what = UPDATE_DUAL}, NULL, NULL, error);
}

spdlrr_status rows_trace(rows *all, double *trace, spdlrr_error *error) {
    return ask(all, (request){TRACE, .out = 1}, NULL, trace, error);
}

spdlrr_status rows_rounding(rows *all, double *rounding, spdlrr_error *error) {
    return ask(all, (request){ROUNDING, .out = 1}, NULL, rounding, error);
}

spdlrr_status rows_apply(rows *all, size_t count, const double *vectors, double *images,
                         spdlrr_error *error) {
    return ask(all, (request){APPLY, count, count * all->n, count * all->n}, vectors, images,
               error);
}

spdlrr_status rows_gather(rows *all, double *solutions, spdlrr_error *error) {
    if (all->members) {
        double others;
        TRY(ask(all, (request){COUNT, .out = 1}, NULL, &others, error));
        all->atoms->computed += (uint64_t)others;
    }
    return ask(all, (request){GATHER, all->k, 0, all->n * (all->k + 1)}, NULL, solutions, error);
}

/* Ids are the leader's slots, so that every member has the same order. */
static spdlrr_status copy_atoms(const team *members, pool *threads, size_t memory, request asked,
                                const double *matrices, dictionary **result, spdlrr_error *error) {
    size_t area = asked.k * asked.k;
    TRY(dictionary_new(threads, asked.k, memory, result, error));
    dictionary_share(*result, members);
    TRY(dictionary_reserve(*result, asked.out, error));
    for (size_t slot = 0; slot * area < asked.in; slot++)
        TRY(dictionary_add(*result, (int64_t)slot, matrices + slot * area, error));
    return SPDLRR_OK;
}

spdlrr_status team_serve(const team *members, pool *threads, size_t memory, spdlrr_error *error) {
    AUTO(dictionary) dictionary *atoms = NULL;
    AUTO(share) share *part = NULL;
    for (request asked; (asked = exchange(members, (request){0})).what != DISMISS;) {
        AUTO_FREE double *values = NEW(double, 1, asked.in + asked.out);
        if (!values)
            return FAIL_MEMORY(error);
        members->broadcast(members->transport, values, asked.in);
        if (asked.what != ATOMS) {
            if (!atoms)
                return FAIL(error, SPDLRR_INVALID,
                            "the leader asked for work before it sent atoms");
            TRY(answer(atoms, part, asked, values, values + asked.in, error));
            if (asked.out)
                members->reduce(members->transport, values + asked.in, asked.out);
            continue;
        }
        share_free(TAKE(part));
        dictionary_free(TAKE(atoms));
        TRY(copy_atoms(members, threads, memory, asked, values, &atoms, error));
        TRY(share_new(atoms, &part, error));
    }
    return SPDLRR_OK;
}

void team_dismiss(const team *members) {
    exchange(members, (request){.what = DISMISS});
}
