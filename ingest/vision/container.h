/* The packets of a file, pipe, camera or stream.
 *
 * A container's bytes come through one descriptor or connection that is opened here. The demuxer
 * is allowed no protocol of its own, so nothing in those bytes can open anything else. */
#ifndef INGEST_VISION_CONTAINER_H
#define INGEST_VISION_CONTAINER_H

#include "ingest/vision/ffmpeg.h"
#include "ingest/vision/video.h"

typedef enum origin {
    ORIGIN_FILE,
    ORIGIN_PIPE,
    ORIGIN_CAMERA,
    ORIGIN_HTTP,
    ORIGIN_RTSP,
} origin;

origin origin_of(const char *name);

typedef struct container {
    ffmpeg av;
    video_settings settings;
    origin from;
    int descriptor; /* of a file or a pipe, else -1 */
    AVIOContext *bytes;
    AVFormatContext *format;
    double deadline; /* for the call in progress on a camera or a stream */
} container;

/* The container must stay where it is until it is closed, which is needed after a failure too. */
spdlrr_status container_open(container *input, const char *name, const video_settings *settings,
                             spdlrr_error *error);
void container_close(container *input);

/* av_read_frame, which waits for a camera. */
int container_read(container *input, AVPacket *packet);

/* ffmpeg_check that also knows of interruptions and of silence. */
spdlrr_status container_check(const container *input, int outcome, const char *doing,
                              spdlrr_error *error);

#endif
