#include "ingest/vision/container.h"

#include <fcntl.h>
#include <glib.h>
#include <libavdevice/avdevice.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/vision/layout.h"
#include "solver/base/clock.h"

enum {
    BUFFER_BYTES = 1 << 16,
    POLL_MILLISECONDS = 50,
    CAMERA_POLL_MICROSECONDS = 2000,
    SILENCE_SECONDS = 30,
};

/* FFmpeg 5 made these pointers const. */
#if LIBAVFORMAT_VERSION_MAJOR < 59
typedef AVInputFormat demuxer;
#else
typedef const AVInputFormat demuxer;
#endif

static bool has_scheme(const char *name, const char *scheme) {
    return g_ascii_strncasecmp(name, scheme, strlen(scheme)) == 0;
}

origin origin_of(const char *name) {
    if (strcmp(name, "-") == 0)
        return ORIGIN_PIPE;
    if (has_scheme(name, "http://") || has_scheme(name, "https://"))
        return ORIGIN_HTTP;
    if (has_scheme(name, "rtsp://") || has_scheme(name, "rtsps://"))
        return ORIGIN_RTSP;
    struct stat about;
    if (stat(name, &about) != 0)
        return ORIGIN_FILE;
    return S_ISCHR(about.st_mode)    ? ORIGIN_CAMERA
           : S_ISFIFO(about.st_mode) ? ORIGIN_PIPE
                                     : ORIGIN_FILE;
}

static bool is_interrupted(const container *input) {
    return input->settings.interrupted && input->settings.interrupted(input->settings.listener);
}

static bool is_silent(const container *input) {
    return input->from >= ORIGIN_CAMERA && clock_seconds() > input->deadline;
}

static int should_stop(void *input) {
    return is_interrupted(input) || is_silent(input);
}

spdlrr_status container_check(const container *input, int outcome, const char *doing,
                              spdlrr_error *error) {
    if (is_interrupted(input))
        return FAIL(error, SPDLRR_CANCELLED, "interrupted");
    if (outcome < 0 && is_silent(input))
        return FAIL(error, SPDLRR_IO, "nothing arrived for %d seconds", SILENCE_SECONDS);
    return ffmpeg_check(&input->av, outcome, doing, error);
}

static int on_read(void *opaque, uint8_t *to, int size) {
    container *input = opaque;
    while (!is_interrupted(input)) {
        struct pollfd waiting = {.fd = input->descriptor, .events = POLLIN};
        if (input->from == ORIGIN_PIPE && poll(&waiting, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t count = read(input->descriptor, to, size);
        if (count >= 0)
            return count ? (int)count : AVERROR_EOF;
        if (errno != EINTR && errno != EAGAIN)
            return AVERROR(errno);
    }
    return AVERROR_EXIT;
}

static int64_t on_seek(void *opaque, int64_t offset, int whence) {
    const container *input = opaque;
    struct stat about;
    if (whence & AVSEEK_SIZE)
        return fstat(input->descriptor, &about) == 0 ? about.st_size : AVERROR(errno);
    off_t position = lseek(input->descriptor, offset, whence & ~AVSEEK_FORCE);
    return position < 0 ? AVERROR(errno) : position;
}

static spdlrr_status open_descriptor(container *input, const char *name, spdlrr_error *error) {
    input->descriptor = strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(errno));
    bool seekable = lseek(input->descriptor, 0, SEEK_CUR) == 0;
    uint8_t *buffer = input->av.av_malloc(BUFFER_BYTES);
    if (buffer)
        input->bytes = input->av.avio_alloc_context(buffer, BUFFER_BYTES, 0, input, on_read, NULL,
                                                    seekable ? on_seek : NULL);
    if (input->bytes)
        return SPDLRR_OK;
    input->av.av_free(buffer);
    return FAIL_MEMORY(error);
}

static spdlrr_status open_http(container *input, const char *name, spdlrr_error *error) {
    AVDictionary *options = NULL;
    input->av.av_dict_set(&options, "protocol_whitelist", "http,https,tcp,tls", 0);
    input->av.av_dict_set(&options, "tls_verify", "1", 0);
    int outcome = input->av.avio_open2(&input->bytes, name, AVIO_FLAG_READ,
                                       &input->format->interrupt_callback, &options);
    input->av.av_dict_free(&options);
    return container_check(input, outcome, "cannot connect", error);
}

static spdlrr_status open_format(container *input, const char *name, demuxer *kind,
                                 const char *protocols, spdlrr_error *error) {
    if (!kind)
        return FAIL(error, SPDLRR_INVALID, "this FFmpeg was built without such inputs");
    AVDictionary *options = NULL;
    input->av.av_dict_set(&options, "protocol_whitelist", protocols, 0);
    /* Over TCP the media come through the connection that the user named, and none are lost. */
    input->av.av_dict_set(&options, "rtsp_transport", "tcp", 0);
    int outcome = input->av.avformat_open_input(&input->format, name, kind, &options);
    input->av.av_dict_free(&options);
    return container_check(input, outcome,
                           input->from == ORIGIN_RTSP ? "cannot connect"
                           : input->from == ORIGIN_CAMERA
                               ? "cannot open it as a camera"
                               : "it is damaged, cut short or not supported",
                           error);
}

static spdlrr_status open_camera(container *input, const char *name, spdlrr_error *error) {
    static const char *const names[] = {LAZY_NAME(avdevice_register_all) NULL};
    struct {
        LAZY_POINTER(avdevice_register_all)
    } devices;
    TRY(lazy_load(FFMPEG_LIBRARY("avdevice", LIBAVDEVICE_VERSION_MAJOR), names, &devices, error));
    devices.avdevice_register_all();
    input->format->flags |= AVFMT_FLAG_NONBLOCK;
    return open_format(input, name, input->av.av_find_input_format("v4l2"), "none", error);
}

/* The demuxer is chosen by content alone, and never learns the input's name or folder. */
static spdlrr_status open_bytes(container *input, spdlrr_error *error) {
    demuxer *kind = NULL;
    int outcome = input->av.av_probe_input_buffer2(input->bytes, &kind, "", NULL, 0, 0);
    if (outcome == AVERROR_INVALIDDATA && !should_stop(input))
        return FAIL(error, SPDLRR_INVALID, "it is not a video or an image in a known format");
    TRY(container_check(input, outcome, "cannot read it", error));
    if (input->av.av_match_name(kind->name, "concat,dash,hls,imf,sdp,vobsub"))
        return FAIL(error, SPDLRR_INVALID,
                    "it is a playlist (%s), and those are not followed: name the video itself",
                    kind->name);
    input->format->pb = input->bytes;
    return open_format(input, "", kind, "none", error);
}

/* Probing decodes a few frames, so the pixel limit holds here too. */
static spdlrr_status probe_streams(container *input, spdlrr_error *error) {
    size_t count = input->format->nb_streams;
    for (size_t k = 0; k < count; k++) {
        const AVCodecParameters *track = input->format->streams[k]->codecpar;
        if (track->width > 0 && track->height > 0)
            TRY(layout_check_size(track->width, track->height, input->settings.max_pixels, error));
    }
    AUTO_FREE AVDictionary **options = NEW(AVDictionary *, 1, count);
    if (!options)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        input->av.av_dict_set_int(&options[k], "max_pixels", input->settings.max_pixels, 0);
    int outcome = input->av.avformat_find_stream_info(input->format, options);
    for (size_t k = 0; k < count; k++)
        input->av.av_dict_free(&options[k]);
    return container_check(input, outcome, "it is damaged or cut short", error);
}

spdlrr_status container_open(container *input, const char *name, const video_settings *settings,
                             spdlrr_error *error) {
    *input = (container){.settings = *settings,
                         .from = origin_of(name),
                         .descriptor = -1,
                         .deadline = clock_seconds() + SILENCE_SECONDS};
    TRY(ffmpeg_load(&input->av, error));
    input->format = input->av.avformat_alloc_context();
    if (!input->format)
        return FAIL_MEMORY(error);
    input->format->interrupt_callback = (AVIOInterruptCB){should_stop, input};
    if (input->from == ORIGIN_CAMERA)
        return open_camera(input, name, error);
    if (input->from == ORIGIN_RTSP) {
        TRY(open_format(input, name, input->av.av_find_input_format("rtsp"), "tcp,tls", error));
    } else {
        TRY((input->from == ORIGIN_HTTP ? open_http : open_descriptor)(input, name, error));
        TRY(open_bytes(input, error));
    }
    return probe_streams(input, error);
}

void container_close(container *input) {
    if (input->format)
        input->av.avformat_close_input(&input->format);
    if (input->bytes && input->from == ORIGIN_HTTP) {
        input->av.avio_closep(&input->bytes);
    } else if (input->bytes) {
        input->av.av_free(input->bytes->buffer);
        input->av.avio_context_free(&input->bytes);
    }
    if (input->descriptor >= 0)
        close(input->descriptor);
}

int container_read(container *input, AVPacket *packet) {
    input->deadline = clock_seconds() + SILENCE_SECONDS;
    while (!should_stop(input)) {
        int outcome = input->av.av_read_frame(input->format, packet);
        if (outcome != AVERROR(EAGAIN))
            return outcome;
        g_usleep(CAMERA_POLL_MICROSECONDS);
    }
    return AVERROR_EXIT;
}
