#include "ingest/files/content.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/files/foreign.h"
#include "ingest/files/gzip.h"

enum {
    HEAD_SIZE = FOREIGN_HEAD_SIZE,
    READ_SIZE = 1 << 16,
    POLL_MILLISECONDS = 100,
};

bool path_has_extension(const char *path, const char *extensions) {
    const char *dot = strrchr(path, '.');
    if (!dot || strpbrk(dot, "/ "))
        return false;
    g_autofree char *word = g_strdup_printf(" %s ", dot + 1);
    return strcasestr(extensions, word) != NULL;
}

content_kind content_kind_of_name(const char *path) {
    if (path_has_extension(path, " npy "))
        return CONTENT_NPY;
    if (path_has_extension(path, " npz "))
        return CONTENT_NPZ;
    if (path_has_extension(path, " mat "))
        return CONTENT_MAT;
    return path_has_extension(path, " csv tsv txt ") ? CONTENT_TABLE : CONTENT_OTHER;
}

char *path_without_gz(const char *path) {
    return g_strndup(path, strlen(path) - (path_has_extension(path, " gz ") ? strlen(".gz") : 0));
}

spdlrr_status check_interrupted(const input_settings *settings, spdlrr_error *error) {
    if (settings->interrupted && settings->interrupted(settings->listener))
        return FAIL(error, SPDLRR_CANCELLED, "interrupted");
    return SPDLRR_OK;
}

bool try_together(pool *helpers, size_t count, pool_task *task, void *job) {
    spdlrr_error unused;
    return helpers && pool_size(helpers) > 1 && count > 1 &&
           pool_run(helpers, count, task, job, &unused) == SPDLRR_OK;
}

spdlrr_status error_about(const char *name, spdlrr_status status, spdlrr_error *error) {
    if (status != SPDLRR_OK && status != SPDLRR_CANCELLED)
        error_prefix(error, "%s", name);
    return status;
}

static spdlrr_status wait_for_bytes(const content *source, spdlrr_error *error) {
    struct pollfd watched = {.fd = source->descriptor, .events = POLLIN};
    do
        TRY(check_interrupted(source->settings, error));
    while (poll(&watched, 1, POLL_MILLISECONDS) <= 0);
    return SPDLRR_OK;
}

/* tee copies from a pipe and leaves it as it was, so that FFmpeg can still read a video from it. */
static ssize_t peek(const content *source, char *head) {
    if (source->regular)
        return pread(source->descriptor, head, HEAD_SIZE, 0);
    ssize_t size = recv(source->descriptor, head, HEAD_SIZE, MSG_PEEK);
    int copy[2];
    if (size >= 0 || pipe2(copy, O_CLOEXEC) != 0)
        return size;
    size = tee(source->descriptor, copy[1], HEAD_SIZE, 0);
    if (size > 0)
        size = read(copy[0], head, size);
    close(copy[0]);
    close(copy[1]);
    return size;
}

/* Text, other than the headers in text that some picture formats begin with. */
static bool is_text(const char *head, size_t size) {
    for (size_t k = 0; k < size; k++)
        if (g_ascii_iscntrl(head[k]) && !g_ascii_isspace(head[k]))
            return false;
    return !g_regex_match_simple("^(YUV4MPEG|P[1-7fF]\\s|--|#EXTM3U|ffconcat|<)", head, G_REGEX_RAW,
                                 0);
}

static content_kind kind_of(const char *path, const char *head, size_t size) {
    if (g_str_has_prefix(head, "\x93NUMPY"))
        return CONTENT_NPY;
    if (g_str_has_prefix(head, "PK\3\4"))
        return CONTENT_NPZ;
    if (g_str_has_prefix(head, "MATLAB 5.0 MAT") || g_str_has_prefix(head, "MATLAB 7.3 MAT"))
        return CONTENT_MAT;
    content_kind named = content_kind_of_name(path);
    return named == CONTENT_OTHER && is_text(head, size) ? CONTENT_TABLE : named;
}

/* Puts the content of a gzip file in its place. */
static spdlrr_status unpack(content *source, spdlrr_error *error) {
    g_autoptr(GBytes) bytes = NULL;
    TRY(content_load(source, &bytes, error));
    int descriptor;
    TRY(gzip_unpack(bytes, &descriptor, error));
    close(source->descriptor);
    source->descriptor = descriptor;
    return SPDLRR_OK;
}

static spdlrr_status recognise(content *source, const char *name, spdlrr_error *error) {
    char head[HEAD_SIZE + 1] = "";
    ssize_t size = peek(source, head);
    if (size == 0)
        return FAIL(error, SPDLRR_INVALID, "it is empty");
    source->kind = size < 0 ? CONTENT_OTHER : kind_of(name, head, size);
    return foreign_check(head, error);
}

/* Only a name tells that a gzip file is worth unpacking. matio needs a file of its own. */
static spdlrr_status recognise_or_unpack(content *source, spdlrr_error *error) {
    g_autofree char *name = path_without_gz(source->path);
    content_kind named = content_kind_of_name(name);
    char mark[2];
    if ((named == CONTENT_TABLE || named == CONTENT_NPY) && source->regular &&
        pread(source->descriptor, mark, sizeof mark, 0) == sizeof mark &&
        memcmp(mark, "\x1f\x8b", sizeof mark) == 0)
        TRY(unpack(source, error));
    return recognise(source, name, error);
}

spdlrr_status content_open(const char *path, const input_settings *settings, content **result,
                           spdlrr_error *error) {
    AUTO(content) content *source = NEW(content, 1, 1);
    if (!source)
        return FAIL_MEMORY(error);
    source->path = path;
    source->settings = settings;
    source->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (source->descriptor < 0 || fstat(source->descriptor, &about) != 0)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(errno));
    source->regular = S_ISREG(about.st_mode);
    if (isatty(source->descriptor))
        return FAIL(error, SPDLRR_INVALID, "it is a terminal: pipe the data in");
    if (!source->regular)
        TRY(wait_for_bytes(source, error));
    TRY(recognise_or_unpack(source, error));
    *result = TAKE(source);
    return SPDLRR_OK;
}

void content_close(content *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    free(source);
}

spdlrr_status content_read_more(content *source, GString *bytes, spdlrr_error *error) {
    if (bytes->len > CONTENT_MAX_BYTES)
        return FAIL(error, SPDLRR_LIMIT, "more than %zu GiB came through the pipe: use a .npy file",
                    CONTENT_MAX_BYTES >> 30);
    char piece[READ_SIZE];
    ssize_t size;
    do {
        TRY(wait_for_bytes(source, error));
        size = read(source->descriptor, piece, sizeof piece);
    } while (size < 0 && (errno == EINTR || errno == EAGAIN));
    if (size < 0)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(errno));
    g_string_append_len(bytes, piece, size);
    return SPDLRR_OK;
}

spdlrr_status content_load(content *source, GBytes **result, spdlrr_error *error) {
    if (source->regular) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GMappedFile) mapped =
            g_mapped_file_new_from_fd(source->descriptor, false, &cause);
        if (!mapped)
            return FAIL(error, SPDLRR_IO, "%s", cause->message);
        *result = g_mapped_file_get_bytes(mapped);
        return SPDLRR_OK;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    size_t before;
    do {
        before = bytes->len;
        TRY(content_read_more(source, bytes, error));
    } while (bytes->len > before);
    *result = g_string_free_to_bytes(TAKE(bytes));
    return SPDLRR_OK;
}
