/* spdlrr: low-rank representation of covariance descriptors on the SPD manifold. */
#ifndef SPDLRR_H
#define SPDLRR_H

typedef enum spdlrr_status {
    SPDLRR_OK = 0,
    SPDLRR_INVALID,   /* the input or an argument is wrong */
    SPDLRR_LIMIT,     /* the input is past a stated limit */
    SPDLRR_NO_MEMORY, /* an allocation failed */
    SPDLRR_IO,        /* a file, store or socket failed */
    SPDLRR_BUSY,      /* another process holds the store, or a server did not answer in time */
    SPDLRR_NUMERIC,   /* LAPACK did not converge */
    SPDLRR_CANCELLED, /* the caller asked to stop */
} spdlrr_status;

/* A call that fails writes the input, the cause and the remedy here. It may be NULL. */
typedef struct spdlrr_error {
    char message[512];
} spdlrr_error;

#endif
