/* Keeping enough of the disk free to start a server and to forget points, for store/ alone. */
#ifndef STORE_ROOM_H
#define STORE_ROOM_H

#include "store/store.h"

/* Whether not even the index of a write-ahead log would fit. */
bool room_is_exhausted(const store *self);

/* Within a transaction that has written: SPDLRR_IO if the file has to grow into the reserve. */
spdlrr_status room_check(store *self, spdlrr_error *error);

/* After a write has failed: empties the write-ahead log, whose space can then be used again. */
void room_recycle_log(store *self);

/* How many rows to delete in one transaction. */
typedef struct deletion_pace {
    size_t rows;
    bool failed; /* the last one did */
} deletion_pace;

/* Takes the outcome of such a transaction, and returns it unless it is worth trying again. For
 * that it gives up the ballast, recycles the log, and in the end lowers the number of rows. */
spdlrr_status room_pace(store *self, spdlrr_status outcome, deletion_pace *pace);

#endif
