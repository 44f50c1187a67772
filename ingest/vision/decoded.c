#include "ingest/vision/decoded.h"

#include <libswscale/swscale.h>

#include "ingest/vision/layout.h"

/* A frame may outlive its reader, so it carries the one function that it needs. */
typedef struct holder {
    AVFrame *decoded;
    void (*free_frame)(AVFrame **);
} holder;

static void holder_free(void *owner) {
    holder *held = owner;
    held->free_frame(&held->decoded);
    free(held);
}
AUTO_DEFINE(holder, holder_free)

static const int32_t *display_matrix(const ffmpeg *av, const AVStream *stream,
                                     const AVFrame *decoded) {
    const AVFrameSideData *own = av->av_frame_get_side_data(decoded, AV_FRAME_DATA_DISPLAYMATRIX);
    if (own)
        return (const int32_t *)own->data;
#if FFMPEG_CODED_SIDE_DATA
    const AVPacketSideData *coded = av->av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data,
        AV_PKT_DATA_DISPLAYMATRIX);
    return coded ? (const int32_t *)coded->data : NULL;
#else
    return (const int32_t *)av->av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

/* The matrix shows stored pixel (x, y) at (a x + c y, b x + d y). */
static orientation orientation_of(const int32_t *matrix) {
    double a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    bool transposed = fabs(b) + fabs(c) > fabs(a) + fabs(d);
    bool mirrored = (transposed ? c : a) < 0, flipped = (transposed ? b : d) < 0;
    orientation turn = mirrored ? (flipped ? ORIENTATION_HALF_TURN : ORIENTATION_MIRROR)
                                : (flipped ? ORIENTATION_FLIP : ORIENTATION_UPRIGHT);
    return transposed ? turn + ORIENTATION_TRANSPOSE - ORIENTATION_UPRIGHT : turn;
}

/* Whether each component is a whole byte or native 16-bit word, at a constant step. */
static bool is_viewable(const AVFrame *decoded, const AVPixFmtDescriptor *format) {
    uint64_t plain = AV_PIX_FMT_FLAG_PLANAR | AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_ALPHA;
    if ((format->flags & ~(plain | AV_PIX_FMT_FLAG_BE)) || decoded->format == AV_PIX_FMT_XYZ12 ||
        decoded->format == AV_PIX_FMT_UYYVYY411)
        return false;
    int depth = format->comp[0].depth;
    bool native = !(format->flags & AV_PIX_FMT_FLAG_BE) == !AV_HAVE_BIGENDIAN;
    return depth == 8 || (native && depth == 16) ||
           (native && depth > 8 && depth < 16 && (format->flags & AV_PIX_FMT_FLAG_PLANAR));
}

/* The shares of red and blue in the frame's luma. Untagged video is BT.601, as FFmpeg has it. */
static void luma_shares(enum AVColorSpace space, double *red, double *blue) {
    switch (space) {
    case AVCOL_SPC_BT709:
        *red = 0.2126, *blue = 0.0722;
        break;
    case AVCOL_SPC_SMPTE240M:
        *red = 0.212, *blue = 0.087;
        break;
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
        *red = 0.2627, *blue = 0.0593;
        break;
    default:
        *red = LUMA_RED, *blue = LUMA_BLUE;
    }
}

static void set_colors(const AVFrame *decoded, const AVPixFmtDescriptor *format, layout *pixels) {
    const AVComponentDescriptor *first = &format->comp[0];
    double white = ldexp(ldexp(1, first->depth) - 1, first->shift);
    double level = ldexp(1, first->depth + first->shift - 8); /* one step of an 8-bit sample */
    double rgb[3][4] = {{1 / white}, {0, 1 / white}, {0, 0, 1 / white}};
    if (!(format->flags & AV_PIX_FMT_FLAG_RGB)) {
        bool limited = decoded->color_range == AVCOL_RANGE_MPEG ||
                       (decoded->color_range == AVCOL_RANGE_UNSPECIFIED && pixels->count == 3 &&
                        !strstr(format->name, "yuvj"));
        double luma = 1 / (limited ? 219 * level : white), black = limited ? 16 * level : 0;
        double chroma = pixels->count == 1 ? 0 : 1 / (limited ? 224 * level : white);
        double red, blue;
        luma_shares(decoded->colorspace, &red, &blue);
        double from_cb = 2 * (1 - blue) * chroma, from_cr = 2 * (1 - red) * chroma;
        double green = 1 - red - blue;
        double cb[3] = {0, -blue * from_cb / green, from_cb};
        double cr[3] = {from_cr, -red * from_cr / green, 0};
        for (size_t k = 0; k < 3; k++) {
            double row[4] = {luma, cb[k], cr[k], -luma * black - (cb[k] + cr[k]) * 128 * level};
            memcpy(rgb[k], row, sizeof row);
        }
    }
    layout_set_colors(pixels, rgb);
}

static layout view_of(const AVFrame *decoded, const AVPixFmtDescriptor *format) {
    layout pixels = {.count = format->nb_components < 3 ? 1 : 3,
                     .type = format->comp[0].depth > 8 ? SAMPLE_UINT16 : SAMPLE_UINT8};
    for (size_t k = 0; k < pixels.count; k++) {
        const AVComponentDescriptor *part = &format->comp[k];
        pixels.channels[k] = (channel){
            .data = decoded->data[part->plane] + part->offset,
            .step = part->step,
            .stride = decoded->linesize[part->plane],
            .width = size_groups(decoded->width, k ? 1U << format->log2_chroma_w : 1),
            .height = size_groups(decoded->height, k ? 1U << format->log2_chroma_h : 1),
        };
    }
    set_colors(decoded, format, &pixels);
    return pixels;
}

#define SWSCALE_FUNCTIONS(X) X(sws_getContext) X(sws_scale) X(sws_freeContext)

static spdlrr_status convert(const AVFrame *decoded, const AVPixFmtDescriptor *format,
                             orientation turn, frame **result, spdlrr_error *error) {
    static const char *const names[] = {SWSCALE_FUNCTIONS(LAZY_NAME) NULL};
    struct {
        SWSCALE_FUNCTIONS(LAZY_POINTER)
    } sws;
    TRY(lazy_load(FFMPEG_LIBRARY("swscale", LIBSWSCALE_VERSION_MAJOR), names, &sws, error));
    bool color = format->nb_components >= 3 || (format->flags & AV_PIX_FMT_FLAG_PAL);
    bool deep = format->comp[0].depth > 8;
    enum AVPixelFormat target = color ? (deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24)
                                      : (deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8);
    raw_pixels raw = {.width = decoded->width,
                      .height = decoded->height,
                      .channels = color ? 3 : 1,
                      .type = deep ? SAMPLE_UINT16 : SAMPLE_UINT8};
    /* swscale writes whole vectors. */
    raw.stride = 64 * (1 + size_groups(raw.width * raw.channels * (deep ? 2 : 1), 64));
    AUTO_FREE uint8_t *samples = NEW(uint8_t, raw.height, raw.stride);
    if (!samples)
        return FAIL_MEMORY(error);
    struct SwsContext *context =
        sws.sws_getContext(decoded->width, decoded->height, decoded->format, decoded->width,
                           decoded->height, target, SWS_BILINEAR, NULL, NULL, NULL);
    if (!context)
        return FAIL(error, SPDLRR_INVALID, "the pixel format %s is not supported", format->name);
    sws.sws_scale(context, (const uint8_t *const *)decoded->data, decoded->linesize, 0,
                  decoded->height, (uint8_t *[4]){samples}, (int[4]){(int)raw.stride});
    sws.sws_freeContext(context);
    raw.data = samples;
    layout pixels = layout_of_raw(&raw);
    return frame_new(&pixels, turn, free, TAKE(samples), result, error);
}

spdlrr_status decoded_to_frame(const ffmpeg *av, const AVStream *stream, AVFrame *decoded,
                               frame **result, spdlrr_error *error) {
    AUTO(holder) holder *held = NEW(holder, 1, 1);
    if (!held) {
        av->av_frame_free(&decoded);
        return FAIL_MEMORY(error);
    }
    *held = (holder){decoded, av->av_frame_free};
    TRY(layout_check_size(decoded->width, decoded->height, 0, error));
    const AVPixFmtDescriptor *format = av->av_pix_fmt_desc_get(decoded->format);
    if (!format)
        return FAIL(error, SPDLRR_INVALID, "the frame has no known pixel format");
    const int32_t *matrix = display_matrix(av, stream, decoded);
    const AVDictionaryEntry *tag = av->av_dict_get(decoded->metadata, "Orientation", NULL, 0);
    orientation turn = matrix ? orientation_of(matrix)
                       : tag  ? (orientation)strtol(tag->value, NULL, 10)
                              : ORIENTATION_UPRIGHT;
    if (!is_viewable(decoded, format))
        return convert(decoded, format, turn, result, error);
    layout pixels = view_of(decoded, format);
    return frame_new(&pixels, turn, holder_free, TAKE(held), result, error);
}
