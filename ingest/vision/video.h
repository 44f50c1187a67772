/* Frames from a video file, an image file, a camera, a network stream or standard input.
 *
 * Only the name decides what is opened: "-" is standard input, rtsp://, rtsps://, http:// and
 * https:// are streams, a character device is a camera, and anything else is a file. Playlists and
 * other formats that refer to further files or addresses are refused. JPEG and PNG files are read
 * without loading FFmpeg. One thread at a time may use a reader; its frames may outlive it. */
#ifndef INGEST_VISION_VIDEO_H
#define INGEST_VISION_VIDEO_H

#include "ingest/vision/frame.h"

typedef struct video_settings {
    size_t max_pixels; /* per frame; 0: FRAME_MAX_PIXELS */
    size_t threads;    /* for decoding; 0: one per processor */
    /* If set, asked while the reader waits or reads; true ends the call with SPDLRR_CANCELLED. */
    bool (*interrupted)(void *listener);
    void *listener;
} video_settings;

typedef struct video_info {
    bool still;    /* a single image */
    bool live;     /* a camera, a stream or a pipe, which cannot be read twice */
    size_t frames; /* as the file announces or its duration suggests; 0 if unknown */
    double rate;   /* frames per second; 0 if unknown */
    bool endless;  /* a camera, or a stream that announces no length */
} video_info;

typedef struct video video;

/* Whether `name` is standard input, a stream's address or a camera. */
bool video_is_live(const char *name);

/* `name` fit to show or store, for g_free(): an address loses its user, password and query. */
char *video_public_name(const char *name);

/* NULL settings are all zeros. Messages begin with the public name. */
spdlrr_status video_open(const char *name, const video_settings *settings, video **result,
                         spdlrr_error *error);
void video_close(video *reader);
AUTO_DEFINE(video, video_close)

video_info video_about(const video *reader);

/* The next frame in the order shown, or NULL at the end. `seconds` (may be NULL) gets its time
 * since the first frame. Damage after the first frame is no failure: see video_warning. */
spdlrr_status video_read(video *reader, frame **result, double *seconds, spdlrr_error *error);

/* After the end: NULL, or a sentence saying that the input was cut short, damaged or read in part.
 */
const char *video_warning(const video *reader);

#endif
