/* Covariance descriptors: frames in, SPD matrices out. docs/descriptors.md defines each kind. */
#ifndef INGEST_VISION_DESCRIPTOR_H
#define INGEST_VISION_DESCRIPTOR_H

#include "ingest/vision/frame.h"
#include "solver/base/isa.h"

enum {
    DESCRIPTOR_MAX_AREA = 500000,
    DESCRIPTOR_SCENE_AREA = 128 * 96,
    DESCRIPTOR_MIN_BLOCK = 4,
};

/* Keep the name, not the number, wherever a kind is stored or sent. */
typedef enum descriptor_kind {
    DESCRIPTOR_AUTO,
    DESCRIPTOR_TEXTURE, /* the paper's 5x5 */
    DESCRIPTOR_COLOR,   /* the paper's 9x9 */
    DESCRIPTOR_FACE,    /* the paper's 18x18 */
    DESCRIPTOR_RICH,    /* 9x9 for grey textures: derivatives both signed and rectified */
    DESCRIPTOR_SCENE,   /* the 9x9 of colour on a small frame, where resolution does not show */
} descriptor_kind;

/* All zeros are the defaults. Points compare only if all four settings were the same. */
typedef struct descriptor_settings {
    descriptor_kind kind;
    size_t block;   /* a point per whole block of block x block pixels, row by row; 0: per frame */
    bool uncentred; /* the paper's second moments in place of covariances */
    size_t area;    /* the pixels that whole frames are scaled to; 0: not chosen yet, or blocks */
} descriptor_settings;

/* "auto", "texture", "color", "face", "rich" or "scene", and back. */
const char *descriptor_name(descriptor_kind kind);
spdlrr_status descriptor_parse(const char *name, descriptor_kind *kind, spdlrr_error *error);
/* The size d of the matrices; 0 for DESCRIPTOR_AUTO. */
size_t descriptor_dimension(descriptor_kind kind);

/* Fills in the kind and the area, where left out, from the first frame, never its content. */
void descriptor_settle(descriptor_settings *settings, const frame *first);

/* The points that a frame gives: one, or its whole blocks, of which there may be none. */
size_t descriptor_count(const descriptor_settings *settings, const frame *picture);

/* Scratch space for one thread. It serves any settings and frames, and is quickest on like ones. */
typedef struct describer describer;

spdlrr_status describer_new(isa set, describer **result, spdlrr_error *error);
void describer_free(describer *scratch);
AUTO_DEFINE(describer, describer_free)

/* Writes descriptor_count x d x d numbers under settled `settings`. Every matrix is symmetric and
 * positive definite, so it needs no spd_admit. A frame smaller than a block is refused. */
spdlrr_status describer_run(describer *scratch, const descriptor_settings *settings,
                            const frame *picture, double *matrices, spdlrr_error *error);

#endif
