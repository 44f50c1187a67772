#include "store/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/database.h"

struct claim {
    char *path;
    int descriptor;
};

char *claim_real_path(const char *store_name) {
    char resolved[PATH_MAX];
    if (realpath(store_name, resolved))
        return g_strdup(resolved);
    g_autofree char *folder = g_path_get_dirname(store_name);
    g_autofree char *name = g_path_get_basename(store_name);
    return g_build_filename(realpath(folder, resolved) ? resolved : folder, name, NULL);
}

/* Not the store itself: closing any descriptor of that file would drop SQLite's own locks. */
static char *lock_path(const char *store_name) {
    g_autofree char *real = claim_real_path(store_name);
    return g_strconcat(real, "-lock", NULL);
}

static bool still_named(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

spdlrr_status claim_take(const char *store_name, claim **result, spdlrr_error *error) {
    g_autofree char *path = lock_path(store_name);
    for (;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
        if (descriptor < 0)
            return FAIL(error, SPDLRR_IO, "%s cannot be written: %s", store_name,
                        g_strerror(errno));
        struct flock whole = {.l_type = F_WRLCK};
        if (fcntl(descriptor, F_OFD_SETLK, &whole) != 0) {
            close(descriptor);
            return FAIL(error, SPDLRR_BUSY,
                        "%s is in use: a server or another command is writing to it", store_name);
        }
        /* The last holder removes the file, and may have done so since it was opened. */
        if (still_named(descriptor, path) && ftruncate(descriptor, 0) == 0) {
            *result = g_new(claim, 1);
            **result = (claim){g_steal_pointer(&path), descriptor};
            return SPDLRR_OK;
        }
        bool removed = !still_named(descriptor, path);
        close(descriptor);
        if (!removed)
            return FAIL(error, SPDLRR_IO, "%s cannot be written", path);
    }
}

void claim_release(claim *held) {
    if (!held)
        return;
    unlink(held->path);
    close(held->descriptor);
    g_free(held->path);
    g_free(held);
}

void claim_set_ballast(claim *held, uint64_t bytes) {
    struct stat about;
    if (fstat(held->descriptor, &about) == 0 && ftruncate(held->descriptor, about.st_size) == 0 &&
        bytes > 0)
        (void)fallocate(held->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
}

spdlrr_status claim_leave_note(store *writer, const char *note, spdlrr_error *error) {
    if (pwrite(writer->writing->descriptor, note, strlen(note), 0) != (ssize_t)strlen(note))
        return FAIL(error, SPDLRR_IO, "%s: %s", writer->writing->path, g_strerror(errno));
    return SPDLRR_OK;
}

char *claim_read_note(const char *store_name) {
    g_autofree char *path = lock_path(store_name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    struct flock whole = {.l_type = F_RDLCK};
    char note[PATH_MAX];
    ssize_t length = -1;
    if (fcntl(descriptor, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK)
        length = read(descriptor, note, sizeof note);
    close(descriptor);
    return length < 0 ? NULL : g_strndup(note, (size_t)length);
}
