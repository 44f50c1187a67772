/* FFmpeg's frames as ours: a view where the pixel format allows, else a conversion by swscale. */
#ifndef INGEST_VISION_DECODED_H
#define INGEST_VISION_DECODED_H

#include "ingest/vision/ffmpeg.h"
#include "ingest/vision/frame.h"

/* Takes `decoded` over, also on failure. The rotation is the frame's, or else the stream's. */
spdlrr_status decoded_to_frame(const ffmpeg *av, const AVStream *stream, AVFrame *decoded,
                               frame **result, spdlrr_error *error);

#endif
