#include "ingest/vision/ffmpeg.h"

spdlrr_status ffmpeg_load(ffmpeg *av, spdlrr_error *error) {
    static const char *const names[] = {FFMPEG_FUNCTIONS(LAZY_NAME) NULL};
    TRY(lazy_load(FFMPEG_LIBRARY("avformat", LIBAVFORMAT_VERSION_MAJOR), names, av, error));
    av->av_log_set_level(AV_LOG_QUIET);
    return SPDLRR_OK;
}

spdlrr_status ffmpeg_check(const ffmpeg *av, int outcome, const char *doing, spdlrr_error *error) {
    if (outcome >= 0)
        return SPDLRR_OK;
    if (outcome == AVERROR(ENOMEM))
        return FAIL_MEMORY(error);
    char cause[AV_ERROR_MAX_STRING_SIZE];
    av->av_strerror(outcome, cause, sizeof cause);
    bool content =
        outcome == AVERROR_INVALIDDATA || outcome == AVERROR_EOF || outcome == AVERROR(EINVAL);
    return FAIL(error, content ? SPDLRR_INVALID : SPDLRR_IO, "%s: %s", doing, cause);
}
