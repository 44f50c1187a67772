#include "ingest/vision/video.h"

#include <glib.h>
#include <stdio.h>

#include "ingest/vision/container.h"
#include "ingest/vision/decoder.h"
#include "ingest/vision/image.h"

enum {
    HEAD_BYTES = 512,
};

struct video {
    char *name; /* fit to show */
    frame *still;
    decoder *stream;
    size_t frames;
    spdlrr_error warning;
};

bool video_is_live(const char *name) {
    return origin_of(name) != ORIGIN_FILE;
}

char *video_public_name(const char *name) {
    if (origin_of(name) < ORIGIN_HTTP)
        return g_strdup(name);
    const char *host = strstr(name, "://") + 3;
    const char *at = g_strrstr_len(host, strcspn(host, "/"), "@");
    const char *shown = at ? at + 1 : host;
    return g_strdup_printf("%.*s%.*s", (int)(host - name), name, (int)strcspn(shown, "?"), shown);
}

/* Motion JPEG and animated PNG begin as single images do, and are left to FFmpeg. */
static bool is_single_image(const char *name, const uint8_t *head, size_t size) {
    const char *extension = strrchr(name, '.');
    return image_recognised(head, size) && !memmem(head, size, "\0\0\0\10acTL", 8) &&
           !(extension && g_ascii_strncasecmp(extension, ".mjp", 4) == 0);
}

static bool read_tiff_number(FILE *file, long at, size_t size, bool little, uint32_t *number) {
    uint8_t bytes[4];
    if (fseek(file, at, SEEK_SET) != 0 || fread(bytes, size, 1, file) != 1)
        return false;
    *number = 0;
    for (size_t k = 0; k < size; k++)
        *number = *number << 8 | bytes[little ? size - 1 - k : k];
    return true;
}

/* FFmpeg reads a TIFF's first page and does not tell of others. A page is a count, as many entries
 * of 12 bytes, and the place of the next. */
static bool has_more_pages(FILE *file, const uint8_t *head, size_t size) {
    bool little = size >= 4 && memcmp(head, "II*", 4) == 0;
    uint32_t page, entries, next;
    return (little || (size >= 4 && memcmp(head, "MM\0*", 4) == 0)) &&
           read_tiff_number(file, 4, 4, little, &page) &&
           read_tiff_number(file, page, 2, little, &entries) &&
           read_tiff_number(file, page + 2L + 12L * entries, 4, little, &next) && next != 0;
}

/* Sets the reader's still if the file is a JPEG or a PNG. */
static spdlrr_status read_still(video *reader, const char *name, size_t max_pixels,
                                spdlrr_error *error) {
    FILE *file = fopen(name, "rbe");
    if (!file)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(errno));
    uint8_t head[HEAD_BYTES];
    size_t size = fread(head, 1, sizeof head, file);
    int cause = ferror(file) ? errno : 0;
    if (has_more_pages(file, head, size))
        error_format(&reader->warning,
                     "%s has several pages, and only the first was read: save each as a file",
                     reader->name);
    fclose(file);
    if (cause)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(cause));
    if (size == 0)
        return FAIL(error, SPDLRR_INVALID, "the file is empty");
    if (!is_single_image(name, head, size))
        return SPDLRR_OK;
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(name, &bytes, &size, &failure))
        return FAIL(error, SPDLRR_IO, "%s", failure->message);
    return image_decode(bytes, size, max_pixels, &reader->still, error);
}

static spdlrr_status named(const video *reader, spdlrr_status status, spdlrr_error *error) {
    if (status != SPDLRR_OK)
        error_prefix(error, "%s", reader->name);
    return status;
}

spdlrr_status video_open(const char *name, const video_settings *settings, video **result,
                         spdlrr_error *error) {
    video_settings chosen = settings ? *settings : (video_settings){0};
    if (chosen.max_pixels == 0 || chosen.max_pixels > FRAME_MAX_PIXELS)
        chosen.max_pixels = FRAME_MAX_PIXELS;
    AUTO(video) video *reader = NEW(video, 1, 1);
    if (!reader)
        return FAIL_MEMORY(error);
    reader->name = strcmp(name, "-") == 0 ? g_strdup("standard input") : video_public_name(name);
    if (!video_is_live(name))
        TRY(named(reader, read_still(reader, name, chosen.max_pixels, error), error));
    if (!reader->still)
        TRY(named(reader, decoder_open(name, &chosen, &reader->stream, error), error));
    *result = TAKE(reader);
    return SPDLRR_OK;
}

void video_close(video *reader) {
    if (!reader)
        return;
    decoder_close(reader->stream);
    frame_release(reader->still);
    g_free(reader->name);
    free(reader);
}

video_info video_about(const video *reader) {
    return reader->stream ? decoder_about(reader->stream)
                          : (video_info){.still = true, .frames = 1};
}

spdlrr_status video_read(video *reader, frame **result, double *seconds, spdlrr_error *error) {
    double time = 0;
    *result = TAKE(reader->still);
    if (reader->stream)
        TRY(named(reader, decoder_read(reader->stream, result, &time, error), error));
    if (seconds)
        *seconds = time;
    if (*result && video_about(reader).frames != 1)
        frame_mark_footage(*result);
    if (*result)
        reader->frames++;
    else if (reader->stream && decoder_damage(reader->stream))
        error_format(&reader->warning, "%s %s: kept the %zu frames that could be read",
                     reader->name, decoder_damage(reader->stream), reader->frames);
    return SPDLRR_OK;
}

const char *video_warning(const video *reader) {
    return reader->warning.message[0] ? reader->warning.message : NULL;
}
