/* SQLite writes a page at a time, and the kernel takes three times as long over that as over the
 * same bytes in larger pieces. This gathers neighbouring pages on their way to the main file, and
 * syncs them in the background.
 *
 * Only for a rollback journal, where the file is locked while it is written and is synced before
 * the journal goes. A checkpoint of the write-ahead log promises neither, so gathering stops as
 * soon as that is opened. */
#ifndef STORE_GATHER_H
#define STORE_GATHER_H

#include <sqlite3.h>

/* Both are called outside a transaction, and in pairs. */
void gather_begin(sqlite3 *connection);
void gather_end(sqlite3 *connection);

#endif
