#include "ingest/vision/demo.h"

#include "ingest/vision/ffmpeg.h"
#include "ingest/vision/scenery.h"
#include "solver/base/memory.h"

enum {
    QUANTISER = 3,
};

typedef struct recorder {
    ffmpeg av;
    AVFormatContext *format;
    AVCodecContext *codec;
    AVFrame *picture;
    AVPacket *packet;
} recorder;

static spdlrr_status check(const recorder *tape, int outcome, spdlrr_error *error) {
    return ffmpeg_check(&tape->av, outcome, "cannot encode the clip", error);
}

static spdlrr_status open_codec(recorder *tape, spdlrr_error *error) {
    const ffmpeg *av = &tape->av;
    const AVCodec *kind = av->avcodec_find_encoder(AV_CODEC_ID_MPEG4);
    AVCodecContext *codec = tape->codec = av->avcodec_alloc_context3(kind);
    AVFrame *picture = tape->picture = av->av_frame_alloc();
    tape->packet = av->av_packet_alloc();
    if (!codec || !picture || !tape->packet)
        return FAIL_MEMORY(error);
    picture->width = codec->width = DEMO_WIDTH;
    picture->height = codec->height = DEMO_HEIGHT;
    picture->format = codec->pix_fmt = AV_PIX_FMT_YUV420P;
    picture->quality = codec->global_quality = QUANTISER * FF_QP2LAMBDA;
    codec->time_base = (AVRational){1, DEMO_RATE};
    codec->flags |= AV_CODEC_FLAG_QSCALE | AV_CODEC_FLAG_BITEXACT;
    if (tape->format->oformat->flags & AVFMT_GLOBALHEADER)
        codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    TRY(check(tape, av->av_frame_get_buffer(picture, 0), error));
    return check(tape, av->avcodec_open2(codec, kind, NULL), error);
}

static spdlrr_status open_recorder(recorder *tape, const char *name, spdlrr_error *error) {
    const ffmpeg *av = &tape->av;
    if (av->avformat_alloc_output_context2(&tape->format, NULL, NULL, name) < 0 ||
        !av->av_match_name(tape->format->oformat->name, "mp4,mov,matroska"))
        return FAIL(error, SPDLRR_INVALID, "%s: the name must end in .mp4, .mov or .mkv", name);
    tape->format->flags |= AVFMT_FLAG_BITEXACT;
    TRY(open_codec(tape, error));
    AVStream *track = av->avformat_new_stream(tape->format, NULL);
    if (!track)
        return FAIL_MEMORY(error);
    track->time_base = tape->codec->time_base;
    track->avg_frame_rate = (AVRational){DEMO_RATE, 1};
    TRY(check(tape, av->avcodec_parameters_from_context(track->codecpar, tape->codec), error));
    TRY(check(tape, av->avio_open_dyn_buf(&tape->format->pb), error));
    return check(tape, av->avformat_write_header(tape->format, NULL), error);
}

/* A NULL picture ends the clip. */
static spdlrr_status record(recorder *tape, const AVFrame *picture, spdlrr_error *error) {
    const ffmpeg *av = &tape->av;
    int outcome = av->avcodec_send_frame(tape->codec, picture);
    while (outcome >= 0 && (outcome = av->avcodec_receive_packet(tape->codec, tape->packet)) >= 0) {
        tape->packet->duration = 1;
        av->av_packet_rescale_ts(tape->packet, tape->codec->time_base,
                                 tape->format->streams[0]->time_base);
        outcome = av->av_write_frame(tape->format, tape->packet);
    }
    return check(tape, outcome == AVERROR(EAGAIN) || outcome == AVERROR_EOF ? 0 : outcome, error);
}

static spdlrr_status record_clip(recorder *tape, const char *name, spdlrr_error *error) {
    TRY(open_recorder(tape, name, error));
    AUTO_FREE scenery *backdrops = scenery_new();
    if (!backdrops)
        return FAIL_MEMORY(error);
    for (size_t number = 0; number < DEMO_FRAMES; number++) {
        TRY(check(tape, tape->av.av_frame_make_writable(tape->picture), error));
        scenery_draw(backdrops, number, tape->picture->data, tape->picture->linesize);
        tape->picture->pts = number;
        TRY(record(tape, tape->picture, error));
    }
    TRY(record(tape, NULL, error));
    return check(tape, tape->av.av_write_trailer(tape->format), error);
}

spdlrr_status demo_encode(const char *name, void **bytes, size_t *size, spdlrr_error *error) {
    recorder tape = {0};
    const ffmpeg *av = &tape.av;
    TRY(ffmpeg_load(&tape.av, error));
    spdlrr_status status = record_clip(&tape, name, error);
    uint8_t *written = NULL;
    if (tape.format && tape.format->pb)
        *size = av->avio_close_dyn_buf(tape.format->pb, &written);
    if (status == SPDLRR_OK && !(written && (*bytes = array_copy(written, *size))))
        status = FAIL_MEMORY(error);
    av->av_free(written);
    av->av_packet_free(&tape.packet);
    av->av_frame_free(&tape.picture);
    av->avcodec_free_context(&tape.codec);
    av->avformat_free_context(tape.format);
    return status;
}
