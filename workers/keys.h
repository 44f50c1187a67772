/* CURVE keys, and the files that hold them: a line "secret KEY" or "public KEY" for each key, in
 * ZeroMQ's Z85 text. */
#ifndef WORKERS_KEYS_H
#define WORKERS_KEYS_H

#include <glib.h>
#include <stdbool.h>

#include "solver/base/error.h"

enum {
    KEY_TEXT_SIZE = 41,
};

typedef struct key_pair {
    char public_key[KEY_TEXT_SIZE], secret_key[KEY_TEXT_SIZE];
} key_pair;

/* Writes a new pair to two files, neither of which may exist. Only the user can read the first. */
spdlrr_status keys_generate(const char *secret_path, const char *public_path, key_pair *pair,
                            spdlrr_error *error);

spdlrr_status keys_read_pair(const char *secret_path, key_pair *pair, spdlrr_error *error);

/* The public keys in a file, at least one, ended by NULL, for g_strfreev. */
spdlrr_status keys_read_public(const char *path, char ***keys, spdlrr_error *error);

#endif
