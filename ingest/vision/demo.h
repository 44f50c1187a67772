/* A generated clip to try the program on: six moving scenes, joined by cuts and one dissolve. */
#ifndef INGEST_VISION_DEMO_H
#define INGEST_VISION_DEMO_H

#include <stddef.h>

#include "solver/base/error.h"

enum {
    DEMO_WIDTH = 384,
    DEMO_HEIGHT = 216,
    DEMO_RATE = 25,
    DEMO_SCENES = 6,
    DEMO_SCENE_FRAMES = 50,
    DEMO_FRAMES = DEMO_SCENES * DEMO_SCENE_FRAMES,
    DEMO_DISSOLVED_SCENE = 3, /* whose first frames still show the scene before */
    DEMO_DISSOLVE_FRAMES = 14,
};

/* The clip as MPEG-4 video, for free(), in the container that `name`'s extension stands for. */
spdlrr_status demo_encode(const char *name, void **bytes, size_t *size, spdlrr_error *error);

#endif
