/* The right to write to a store: a lock on the file STORE-lock, which ends with its process.
 * The holder can leave a note there, by which other processes find a server. */
#ifndef STORE_CLAIM_H
#define STORE_CLAIM_H

#include "store/store.h"

typedef struct claim claim;

/* SPDLRR_BUSY if the store is claimed, by this process or another. */
spdlrr_status claim_take(const char *store_name, claim **result, spdlrr_error *error);
void claim_release(claim *held);

/* Has the lock file take up `bytes` of the disk beyond its note, where the file system can. */
void claim_set_ballast(claim *held, uint64_t bytes);

/* Leaves a note on the claim of a store that is open for writing. */
spdlrr_status claim_leave_note(store *writer, const char *note, spdlrr_error *error);

/* The holder's note, which may be empty, for g_free(); NULL if the store is not claimed. */
char *claim_read_note(const char *store_name);

/* The one name of a store that need not exist yet, with links resolved, for g_free(). */
char *claim_real_path(const char *store_name);

#endif
