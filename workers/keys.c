#include "workers/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

static spdlrr_status write_key(const char *path, mode_t mode, const char *kind, const char *key,
                               spdlrr_error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return FAIL(error, SPDLRR_IO, "%s: %s", path, g_strerror(errno));
    bool written = dprintf(descriptor, "%s %s\n", kind, key) > 0 && fsync(descriptor) == 0;
    int cause = errno;
    close(descriptor);
    if (written)
        return SPDLRR_OK;
    unlink(path);
    return FAIL(error, SPDLRR_IO, "%s: %s", path, g_strerror(cause));
}

spdlrr_status keys_generate(const char *secret_path, const char *public_path, key_pair *pair,
                            spdlrr_error *error) {
    if (zmq_curve_keypair(pair->public_key, pair->secret_key) != 0)
        return FAIL(error, SPDLRR_IO, "this ZeroMQ was built without CURVE");
    TRY(write_key(secret_path, 0600, "secret", pair->secret_key, error));
    spdlrr_status status = write_key(public_path, 0644, "public", pair->public_key, error);
    if (status != SPDLRR_OK)
        unlink(secret_path);
    return status;
}

/* The key of a line "KIND KEY [comment]", for g_free(), or NULL. */
static char *parse_key(const char *line, const char *kind) {
    char word[8], key[KEY_TEXT_SIZE + 1];
    uint8_t bytes[32];
    bool valid = sscanf(line, "%7s %41s", word, key) == 2 && strcmp(word, kind) == 0 &&
                 strlen(key) == KEY_TEXT_SIZE - 1 && g_str_is_ascii(key) &&
                 zmq_z85_decode(bytes, key);
    return valid ? g_strdup(key) : NULL;
}

static spdlrr_status read_keys(const char *path, const char *kind, char ***result,
                               spdlrr_error *error) {
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, &text, NULL, &problem))
        return FAIL(error, SPDLRR_IO, "%s", problem->message);
    g_auto(GStrv) lines =
        g_strsplit_set(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n", -1);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    bool valid = true;
    for (char **line = lines; *line && valid; line++) {
        if (*g_strstrip(*line) == '\0' || **line == '#')
            continue;
        g_ptr_array_add(keys, parse_key(*line, kind));
        valid = g_ptr_array_index(keys, keys->len - 1) != NULL;
    }
    if (!valid || keys->len == 0)
        return FAIL(error, SPDLRR_INVALID,
                    "%s must hold only lines \"%s KEY\", as 'spdlrr keygen' writes them", path,
                    kind);
    g_ptr_array_add(keys, NULL);
    *result = (char **)g_ptr_array_steal(keys, NULL);
    return SPDLRR_OK;
}

spdlrr_status keys_read_pair(const char *secret_path, key_pair *pair, spdlrr_error *error) {
    g_auto(GStrv) keys = NULL;
    TRY(read_keys(secret_path, "secret", &keys, error));
    g_strlcpy(pair->secret_key, keys[0], KEY_TEXT_SIZE);
    if (zmq_curve_public(pair->public_key, pair->secret_key) != 0)
        return FAIL(error, SPDLRR_IO, "this ZeroMQ was built without CURVE");
    return SPDLRR_OK;
}

spdlrr_status keys_read_public(const char *path, char ***keys, spdlrr_error *error) {
    return read_keys(path, "public", keys, error);
}
