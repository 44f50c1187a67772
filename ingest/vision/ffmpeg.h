/* The part of FFmpeg that is used, opened on demand. */
#ifndef INGEST_VISION_FFMPEG_H
#define INGEST_VISION_FFMPEG_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/pixdesc.h>
#include <stdbool.h>

#include "ingest/lazy.h"

/* FFMPEG_LIBRARY("avformat", LIBAVFORMAT_VERSION_MAJOR) is the file that the headers belong to. */
#define FFMPEG_LIBRARY(name, major) "lib" name ".so." AV_STRINGIFY(major)

/* FFmpeg 6.1 moved a stream's side data into its codec parameters. */
#define FFMPEG_CODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#if FFMPEG_CODED_SIDE_DATA
#define FFMPEG_SIDE_DATA(X) X(av_packet_side_data_get)
#else
#define FFMPEG_SIDE_DATA(X) X(av_stream_get_side_data)
#endif

/* clang-format off */
#define FFMPEG_FUNCTIONS(X)                                                                        \
    X(av_dict_free) X(av_dict_set) X(av_dict_set_int) X(av_find_best_stream)                       \
    X(av_find_input_format) X(av_frame_alloc) X(av_frame_free) X(av_frame_get_side_data)           \
    X(av_free) X(av_log_set_level) X(av_malloc) X(av_match_name) X(av_packet_alloc)                \
    X(av_packet_free) X(av_packet_unref) X(av_pix_fmt_desc_get) X(av_probe_input_buffer2)          \
    X(av_read_frame) X(av_strerror) X(avcodec_alloc_context3) X(avcodec_find_decoder)              \
    X(avcodec_free_context) X(avcodec_get_name) X(avcodec_open2)                                   \
    X(avcodec_parameters_to_context) X(avcodec_receive_frame) X(avcodec_send_packet)               \
    X(avformat_alloc_context) X(avformat_close_input) X(avformat_find_stream_info)                 \
    X(avformat_open_input) X(avio_alloc_context) X(avio_closep) X(avio_context_free)               \
    X(av_dict_get) X(avio_open2) X(avio_size) FFMPEG_SIDE_DATA(X)                                               \
    /* for writing */                                                                              \
    X(av_frame_get_buffer) X(av_frame_make_writable) X(av_packet_rescale_ts)                       \
    X(av_write_frame) X(av_write_trailer) X(avcodec_find_encoder)                                  \
    X(avcodec_parameters_from_context) X(avcodec_receive_packet) X(avcodec_send_frame)             \
    X(avformat_alloc_output_context2) X(avformat_free_context) X(avformat_new_stream)              \
    X(avformat_write_header) X(avio_close_dyn_buf) X(avio_open_dyn_buf)
/* clang-format on */

typedef struct ffmpeg {
    FFMPEG_FUNCTIONS(LAZY_POINTER)
} ffmpeg;

/* Also silences FFmpeg's log. */
spdlrr_status ffmpeg_load(ffmpeg *av, spdlrr_error *error);

/* Turns a negative FFmpeg result into a status, with the message "`doing`: cause". */
spdlrr_status ffmpeg_check(const ffmpeg *av, int outcome, const char *doing, spdlrr_error *error);

#endif
