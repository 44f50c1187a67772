/* The order that people expect of names: frame2 before frame10. It does not depend on the locale,
 * so the same files give the same ids everywhere. */
#ifndef INGEST_FILES_NATURAL_H
#define INGEST_FILES_NATURAL_H

/* For qsort, on an array of strings. */
int natural_compare(const void *first, const void *second);

#endif
