/* Processes that share one solve. Each holds a range of the rows. Member 0 leads: it alone runs
 * the algorithm, so members on unlike processors cannot drift apart. The rest serve its requests.
 */
#ifndef SOLVER_LRR_TEAM_H
#define SOLVER_LRR_TEAM_H

#include "solver/lrr/dictionary.h"

/* Every member makes each call, in the same order. A transport that fails ends the job. */
typedef struct team {
    size_t member, members;
    size_t neighbours; /* the members on this machine, who share its memory */
    void *transport;
    /* Copies the leader's values to every member. */
    void (*broadcast)(void *transport, double *values, size_t count);
    /* Replaces the leader's values with the sum over all members. */
    void (*reduce)(void *transport, double *values, size_t count);
} team;

/* On the leader, before any atom is added: solve_factored then spreads its rows over `members`,
 * which must outlive the dictionary. */
void dictionary_share(dictionary *atoms, const team *members);

/* On every other member: serves solves until the leader calls team_dismiss. `memory` is as for
 * dictionary_new. After a failure the leader is still waiting, so the caller must end the job. */
spdlrr_status team_serve(const team *members, pool *threads, size_t memory, spdlrr_error *error);
void team_dismiss(const team *members);

#endif
