/* The frames of a container's video stream, for video.c. Messages do not name the input. */
#ifndef INGEST_VISION_DECODER_H
#define INGEST_VISION_DECODER_H

#include "ingest/vision/video.h"

typedef struct decoder decoder;

spdlrr_status decoder_open(const char *name, const video_settings *settings, decoder **result,
                           spdlrr_error *error);
void decoder_close(decoder *stream);
AUTO_DEFINE(decoder, decoder_close)

video_info decoder_about(const decoder *stream);
spdlrr_status decoder_read(decoder *stream, frame **result, double *seconds, spdlrr_error *error);

/* NULL, or what was wrong with the input so far. */
const char *decoder_damage(const decoder *stream);

#endif
