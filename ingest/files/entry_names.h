/* Columns whose names say which entry of a matrix they hold: c01, r_1_2, "S[2,3]". */
#ifndef INGEST_FILES_ENTRY_NAMES_H
#define INGEST_FILES_ENTRY_NAMES_H

#include "ingest/files/settings.h"

/* If the names are each entry of one layout once, in any order, returns that layout and gives each
 * column its place in it. Otherwise returns LAYOUT_AUTO and leaves `places` alone. */
row_layout entry_names_place(const char *const *names, size_t count, size_t *places);

#endif
