/* The kinds of descriptor and the choice of settings. describer.c computes them. */
#include "ingest/vision/descriptor.h"

#include <glib.h>

enum {
    SMALLEST_VIEW = 320 * 240,
};

static const struct {
    const char *name;
    size_t dimension;
} kinds[] = {
    [DESCRIPTOR_AUTO] = {"auto", 0},   [DESCRIPTOR_TEXTURE] = {"texture", 5},
    [DESCRIPTOR_COLOR] = {"color", 9}, [DESCRIPTOR_FACE] = {"face", 18},
    [DESCRIPTOR_RICH] = {"rich", 9},   [DESCRIPTOR_SCENE] = {"scene", 9},
};

const char *descriptor_name(descriptor_kind kind) {
    return kinds[kind].name;
}

spdlrr_status descriptor_parse(const char *name, descriptor_kind *kind, spdlrr_error *error) {
    const char *spelt = g_ascii_strcasecmp(name, "colour") == 0 ? "color" : name;
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        if (g_ascii_strcasecmp(spelt, kinds[k].name) == 0) {
            *kind = (descriptor_kind)k;
            return SPDLRR_OK;
        }
    return FAIL(error, SPDLRR_INVALID,
                "there is no descriptor \"%s\": choose texture, color, face, rich, scene or auto",
                name);
}

size_t descriptor_dimension(descriptor_kind kind) {
    return kinds[kind].dimension;
}

/* A small grey still is most often a sample of texture. Footage of any size is a camera's view. */
static descriptor_kind choose_kind(const frame *first, size_t block, size_t area) {
    bool sample = block || (area < SMALLEST_VIEW && !frame_is_footage(first));
    if (sample && !frame_has_color(first))
        return DESCRIPTOR_RICH;
    return block ? DESCRIPTOR_COLOR : DESCRIPTOR_SCENE;
}

void descriptor_settle(descriptor_settings *settings, const frame *first) {
    size_t area = frame_width(first) * frame_height(first);
    if (settings->kind == DESCRIPTOR_AUTO)
        settings->kind = choose_kind(first, settings->block, area);
    if (settings->block == 0 && settings->area == 0)
        settings->area = size_min(area, settings->kind == DESCRIPTOR_SCENE ? DESCRIPTOR_SCENE_AREA
                                                                           : DESCRIPTOR_MAX_AREA);
}

size_t descriptor_count(const descriptor_settings *settings, const frame *picture) {
    size_t block = settings->block;
    return block ? (frame_width(picture) / block) * (frame_height(picture) / block) : 1;
}
