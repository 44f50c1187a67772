#include "ingest/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    char *path;      /* as the user gave it */
    char *target;    /* with links followed */
    char *temporary; /* NULL when written directly, and after the commit */
    FILE *stream;
    off_t pushed; /* the bytes that are on their way to the disk */
};

static spdlrr_status refuse(const output *file, spdlrr_error *error) {
    return FAIL(error, SPDLRR_IO, "cannot write %s: %s", file->path, g_strerror(errno));
}

/* `replaced` is the file that has the name now, or NULL. */
static int open_temporary(output *file, const struct stat *replaced) {
    if (replaced && access(file->path, W_OK) != 0)
        return -1;
    AUTO_FREE char *resolved = realpath(file->path, NULL);
    file->target = g_strdup(resolved ? resolved : file->path);
    g_autofree char *folder = g_path_get_dirname(file->target);
    g_autofree char *name = g_build_filename(folder, ".spdlrr-XXXXXX", NULL);
    int mode = replaced ? (int)(replaced->st_mode & 0777) : 0666;
    int descriptor = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0)
        file->temporary = TAKE(name);
    return descriptor;
}

spdlrr_status output_open(const char *path, output **result, spdlrr_error *error) {
    AUTO(output) output *file = NEW(output, 1, 1);
    if (!file)
        return FAIL_MEMORY(error);
    file->path = g_strdup(path);
    struct stat about;
    bool exists = stat(path, &about) == 0;
    int descriptor;
    /* Opened anew it would have a position of its own, and what is printed next would overwrite. */
    if (g_str_equal(path, "/dev/stdout"))
        descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(about.st_mode))
        descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else
        descriptor = open_temporary(file, exists ? &about : NULL);
    if (descriptor < 0)
        return refuse(file, error);
    file->stream = fdopen(descriptor, "w");
    if (!file->stream) {
        close(descriptor);
        return FAIL_MEMORY(error);
    }
    *result = TAKE(file);
    return SPDLRR_OK;
}

FILE *output_stream(output *file) {
    return file->stream;
}

spdlrr_status output_check(output *file, spdlrr_error *error) {
    /* The disk works on a long file while the rest is made, so that the commit waits less. */
    off_t end = file->temporary ? ftello(file->stream) : 0;
    if (end - file->pushed > 2 << 20) {
        sync_file_range(fileno(file->stream), file->pushed, 0, SYNC_FILE_RANGE_WRITE);
        file->pushed = end;
    }
    return ferror(file->stream) ? refuse(file, error) : SPDLRR_OK;
}

spdlrr_status output_commit(output *file, spdlrr_error *error) {
    fflush(file->stream);
    TRY(output_check(file, error));
    if (!file->temporary)
        return SPDLRR_OK;
    if (fsync(fileno(file->stream)) != 0 || rename(file->temporary, file->target) != 0)
        return refuse(file, error);
    g_free(TAKE(file->temporary));
    return SPDLRR_OK;
}

void output_free(output *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->path);
    g_free(file->target);
    g_free(file->temporary);
    free(file);
}

spdlrr_status output_save(const char *path, const void *bytes, size_t size, spdlrr_error *error) {
    AUTO(output) output *file = NULL;
    TRY(output_open(path, &file, error));
    fwrite(bytes, 1, size, file->stream);
    return output_commit(file, error);
}
