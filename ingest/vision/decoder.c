#include "ingest/vision/decoder.h"

#include <glib.h>
#include <unistd.h>

#include "ingest/vision/container.h"
#include "ingest/vision/decoded.h"

enum {
    MAX_THREADS = 16,
};

/* Tracks may end this many seconds before the container says, without anything being missing. */
#define DURATION_SLACK 0.25

struct decoder {
    container input;
    const AVStream *track;
    AVCodecContext *codec;
    AVPacket *packet;
    video_info about;
    size_t frames;
    bool draining, damaged, cut_short;
    double reached;     /* the latest end of a packet of any track, in seconds */
    int64_t consumed;   /* the bytes up to the end of the last packet */
    double origin;      /* the timestamp, in seconds, that is reported as 0 */
    double latest_time; /* as reported */
};

static bool is_format(const decoder *stream, const char *name) {
    return strcmp(stream->input.format->iformat->name, name) == 0;
}

static video_info describe_track(const decoder *stream) {
    const AVFormatContext *format = stream->input.format;
    AVRational rate = stream->track->avg_frame_rate;
    if (rate.num <= 0 || rate.den <= 0)
        rate = stream->track->r_frame_rate;
    video_info about = {.live = stream->input.from != ORIGIN_FILE,
                        .rate = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0};
    if (!about.live && g_str_has_suffix(format->iformat->name, "_pipe") &&
        !is_format(stream, "jpeg_pipe"))
        return (video_info){.still = true, .frames = 1};
    if (stream->track->nb_frames > 0)
        about.frames = stream->track->nb_frames;
    else if (format->duration > 0)
        about.frames = (size_t)fmin(about.rate * format->duration / AV_TIME_BASE + 0.5, 1e15);
    about.endless = stream->input.from >= ORIGIN_CAMERA && about.frames == 0 &&
                    !(stream->input.bytes && stream->input.av.avio_size(stream->input.bytes) > 0);
    return about;
}

static spdlrr_status open_codec(decoder *stream, spdlrr_error *error) {
    const ffmpeg *av = &stream->input.av;
    const video_settings *settings = &stream->input.settings;
    const AVCodecParameters *parameters = stream->track->codecpar;
    const AVCodec *kind = av->avcodec_find_decoder(parameters->codec_id);
    if (!kind)
        return FAIL(error, SPDLRR_INVALID, "this FFmpeg cannot decode its codec, %s",
                    av->avcodec_get_name(parameters->codec_id));
    AVCodecContext *codec = stream->codec = av->avcodec_alloc_context3(kind);
    stream->packet = av->av_packet_alloc();
    if (!codec || !stream->packet)
        return FAIL_MEMORY(error);
    TRY(ffmpeg_check(av, av->avcodec_parameters_to_context(codec, parameters), "cannot decode it",
                     error));
    codec->pkt_timebase = stream->track->time_base;
    codec->max_pixels = settings->max_pixels;
    codec->thread_count = stream->about.still ? 1 : size_min(settings->threads, MAX_THREADS);
    /* Each thread that works on a frame of its own delays a live picture by a frame. */
    if (stream->input.from == ORIGIN_CAMERA || stream->input.from == ORIGIN_RTSP)
        codec->thread_type = FF_THREAD_SLICE;
    return ffmpeg_check(av, av->avcodec_open2(codec, kind, NULL), "cannot decode it", error);
}

spdlrr_status decoder_open(const char *name, const video_settings *settings, decoder **result,
                           spdlrr_error *error) {
    AUTO(decoder) decoder *stream = NEW(decoder, 1, 1);
    if (!stream)
        return FAIL_MEMORY(error);
    TRY(container_open(&stream->input, name, settings, error));
    AVFormatContext *format = stream->input.format;
    int index = stream->input.av.av_find_best_stream(format, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (index < 0)
        return FAIL(error, SPDLRR_INVALID, "it has no video track");
    stream->track = format->streams[index];
    stream->about = describe_track(stream);
    TRY(open_codec(stream, error));
    *result = TAKE(stream);
    return SPDLRR_OK;
}

void decoder_close(decoder *stream) {
    if (!stream)
        return;
    if (stream->packet)
        stream->input.av.av_packet_free(&stream->packet);
    if (stream->codec)
        stream->input.av.avcodec_free_context(&stream->codec);
    container_close(&stream->input);
    free(stream);
}

video_info decoder_about(const decoder *stream) {
    return stream->about;
}

const char *decoder_damage(const decoder *stream) {
    return stream->cut_short ? "is cut short" : stream->damaged ? "is damaged" : NULL;
}

/* A whole GIF ends in a semicolon, which may come after its last packet. */
static bool gif_lacks_trailer(const decoder *stream) {
    int64_t end = stream->input.format->pb->pos;
    char last;
    return stream->consumed + 1 < end && pread(stream->input.descriptor, &last, 1, end - 1) == 1 &&
           last != ';';
}

/* Most demuxers take a missing tail for the end, so the header has to show that it is missing. */
static bool ends_early(const decoder *stream) {
    const AVFormatContext *format = stream->input.format;
    if (is_format(stream, "yuv4mpegpipe"))
        return stream->consumed < format->pb->pos;
    if (is_format(stream, "gif"))
        return gif_lacks_trailer(stream);
    double announced = 0;
    /* FFmpeg shortens a truncated AVI's duration to fit, but not its count of frames. */
    if (is_format(stream, "avi") && stream->input.from == ORIGIN_FILE)
        announced = stream->track->nb_frames * av_q2d(stream->track->time_base);
    else if (format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM)
        announced = (double)format->duration / AV_TIME_BASE;
    double frame_seconds = stream->about.rate > 0 ? 1 / stream->about.rate : 0;
    return stream->reached > 0 && stream->reached + frame_seconds + DURATION_SLACK < announced;
}

static void note_progress(decoder *stream, const AVPacket *packet) {
    int64_t start = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    AVRational tick = stream->input.format->streams[packet->stream_index]->time_base;
    stream->consumed = packet->pos + packet->size;
    if (start != AV_NOPTS_VALUE)
        stream->reached = fmax(stream->reached, ((double)start + packet->duration) * av_q2d(tick));
}

/* Gives the codec the next packet, or at the end asks it for the frames that it holds back. */
static spdlrr_status feed_codec(decoder *stream, spdlrr_error *error) {
    const ffmpeg *av = &stream->input.av;
    AVPacket *packet = stream->packet;
    int outcome = container_read(&stream->input, packet);
    if (outcome < 0) {
        spdlrr_status status = container_check(&stream->input, outcome, "cannot read it", error);
        if (status != SPDLRR_INVALID && (status != SPDLRR_IO || stream->frames == 0))
            return status;
        stream->cut_short = outcome != AVERROR_EOF || ends_early(stream);
        stream->draining = true;
        stream->damaged |= av->avcodec_send_packet(stream->codec, NULL) < 0;
        return SPDLRR_OK;
    }
    note_progress(stream, packet);
    if (packet->stream_index == stream->track->index && packet->size > 0)
        stream->damaged |= (packet->flags & AV_PKT_FLAG_CORRUPT) ||
                           av->avcodec_send_packet(stream->codec, packet) < 0;
    av->av_packet_unref(packet);
    return SPDLRR_OK;
}

/* Times never go back: a frame without a timestamp, or after a jump back, follows the last. */
static double time_of(decoder *stream, const AVFrame *decoded) {
    double next = stream->latest_time + (stream->about.rate > 0 ? 1 / stream->about.rate : 0);
    if (stream->frames == 0)
        next = 0;
    if (decoded->best_effort_timestamp == AV_NOPTS_VALUE)
        return next;
    double stamp = decoded->best_effort_timestamp * av_q2d(stream->track->time_base);
    if (stream->frames == 0 || stamp - stream->origin < stream->latest_time)
        stream->origin = stamp - next;
    return stamp - stream->origin;
}

/* Leaves `decoded` empty at the end. */
static spdlrr_status receive(decoder *stream, AVFrame *decoded, spdlrr_error *error) {
    for (size_t failures = 0; failures <= MAX_THREADS;) {
        int outcome = stream->input.av.avcodec_receive_frame(stream->codec, decoded);
        if (outcome == 0 || outcome == AVERROR_EOF)
            break;
        if (outcome == AVERROR(ENOMEM))
            return FAIL_MEMORY(error);
        stream->damaged |= outcome != AVERROR(EAGAIN);
        if (stream->draining)
            failures++;
        else
            TRY(feed_codec(stream, error));
    }
    return SPDLRR_OK;
}

spdlrr_status decoder_read(decoder *stream, frame **result, double *seconds, spdlrr_error *error) {
    const ffmpeg *av = &stream->input.av;
    AVFrame *decoded = av->av_frame_alloc();
    if (!decoded)
        return FAIL_MEMORY(error);
    spdlrr_status status = receive(stream, decoded, error);
    if (status != SPDLRR_OK || !decoded->buf[0]) {
        av->av_frame_free(&decoded);
        if (status == SPDLRR_OK && stream->frames == 0)
            return FAIL(error, SPDLRR_INVALID,
                        "no frame could be decoded: it is empty, damaged, in a form that this "
                        "FFmpeg does not read, or over %zu pixels",
                        stream->input.settings.max_pixels);
        return status;
    }
    stream->damaged |= decoded->decode_error_flags != 0;
    *seconds = stream->latest_time = time_of(stream, decoded);
    stream->frames++;
    return decoded_to_frame(av, stream->track, decoded, result, error);
}
