#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/vision/image.h"
#include "ingest/vision/video.h"
#include "tests/support/check.h"
#include "tests/support/folder.h"
#include "tests/vision/pictures.h"

enum {
    WIDTH = 128,
    HEIGHT = 96,
};

TestSuite(videos, .init = folder_enter, .fini = folder_leave);

static void run_ffmpeg(const char *arguments) {
    g_autofree char *line = g_strconcat("ffmpeg -nostdin -v error ", arguments, NULL);
    int status = -1;
    cr_assert(g_spawn_command_line_sync(line, NULL, NULL, &status, NULL) && status == 0);
}

/* Writes source.png and returns its pixels. */
static uint8_t *write_source(void) {
    uint8_t *rgb = pictures_paint(1, WIDTH, HEIGHT, 3, 0);
    AUTO_FREE void *png = NULL;
    size_t size = 0;
    CHECK_OK(image_encode_png(rgb, WIDTH, HEIGHT, 3, &png, &size, &failure));
    cr_assert(g_file_set_contents("source.png", png, size, NULL));
    return rgb;
}

/* Reads to the end, checking that the frames are `interval` seconds apart if that is not 0. */
static size_t count_frames(video *reader, double interval) {
    for (size_t count = 0;; count++) {
        AUTO(frame) frame *picture = NULL;
        double seconds = 0;
        CHECK_OK(video_read(reader, &picture, &seconds, &failure));
        if (!picture)
            return count;
        if (interval)
            CHECK_NEAR(seconds, count * interval, 1e-3);
    }
}

Test(videos, ranges_matrices_and_pixel_formats_all_give_the_source_colours) {
    static const char *const cases[][2] = {
        {"601.mkv", "-c:v ffv1 -pix_fmt yuv420p"},
        {"709.mkv",
         "-vf scale=out_color_matrix=bt709 -colorspace bt709 -c:v ffv1 -pix_fmt yuv422p"},
        {"full.mkv", "-vf scale=out_range=pc -color_range pc -c:v ffv1 -pix_fmt yuv444p"},
        {"deep.mkv", "-vf scale=out_color_matrix=bt2020 -colorspace bt2020nc -c:v ffv1 "
                     "-pix_fmt yuv420p10le"},
        {"packed.nut", "-c:v rawvideo -pix_fmt yuyv422"},
        {"nv12.nut", "-c:v rawvideo -pix_fmt nv12"},
        {"planar.nut", "-c:v rawvideo -pix_fmt gbrp12le"},
        {"swapped.nut", "-c:v rawvideo -pix_fmt rgb48be"},
        {"motion.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj444p"},
        {"deep.png", "-pix_fmt rgba64be"},
        {"still.bmp", ""},
        {"still.tiff", "-pix_fmt rgba"},
    };
    AUTO_FREE uint8_t *rgb = write_source();
    g_autoptr(GString) arguments = g_string_new("-i source.png");
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
        g_string_append_printf(arguments, " %s %s", cases[k][1], cases[k][0]);
    run_ffmpeg(arguments->str);
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        AUTO(frame) frame *picture = NULL;
        AUTO(video) video *reader = NULL;
        CHECK_OK(video_open(cases[k][0], NULL, &reader, &failure));
        CHECK_OK(video_read(reader, &picture, NULL, &failure));
        double difference = pictures_difference(picture, rgb, 3);
        cr_assert(difference < 1.1, "%s is off by %g levels", cases[k][0], difference);
    }
}

Test(videos, every_frame_comes_out_and_a_truncated_file_says_so) {
    run_ffmpeg("-f lavfi -i testsrc2=s=128x96:r=25:d=4 -c:v mpeg4 -bf 2 -movflags +faststart a.mp4 "
               "-c:v mpeg4 -bf 2 a.mkv -c:v mpeg4 a.avi a.y4m -c:v mjpeg a.mjpeg");
    static const char *const names[] = {"a.mp4", "a.mkv", "a.avi", "a.y4m", "a.mjpeg"};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        AUTO(video) video *whole = NULL, *part = NULL;
        CHECK_OK(video_open(names[k], NULL, &whole, &failure));
        cr_assert_eq(count_frames(whole, 0.04), 100, "%s", names[k]);
        cr_assert_null(video_warning(whole), "%s", video_warning(whole));
        if (k == 4)
            continue; /* a bare stream announces no length */
        cr_assert_eq(video_about(whole).frames, 100);

        struct stat about;
        cr_assert(stat(names[k], &about) == 0 && truncate(names[k], about.st_size * 2 / 3) == 0);
        CHECK_OK(video_open(names[k], NULL, &part, &failure));
        size_t kept = count_frames(part, 0);
        cr_assert(kept > 40 && kept < 90, "%s keeps %zu", names[k], kept);
        cr_assert(video_warning(part) && strstr(video_warning(part), "is cut short"), "%s",
                  names[k]);
    }
    video *none = NULL;
    CHECK_FAILS(video_open("a.mkv", &(video_settings){.max_pixels = 9999}, &none, &failure),
                SPDLRR_LIMIT, "128x96");
}

Test(videos, what_is_no_video_is_refused_with_the_cause) {
    static const char *const cases[][3] = {
        {"list.mp4", "ffconcat version 1.0\nfile source.png\n", "playlist"},
        {"list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsource.png\n", "playlist"},
        {"notes.txt", "These are only some words.\n", "notes.txt: it is not a video"},
        {"empty.mp4", "", "empty"},
    };
    free(write_source());
    video *none = NULL;
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        cr_assert(g_file_set_contents(cases[k][0], cases[k][1], -1, NULL));
        CHECK_FAILS(video_open(cases[k][0], NULL, &none, &failure), SPDLRR_INVALID, cases[k][2]);
    }
    CHECK_FAILS(video_open("concat:source.png", NULL, &none, &failure), SPDLRR_IO, "No such file");
    CHECK_FAILS(video_open(".", NULL, &none, &failure), SPDLRR_IO, "directory");
}

static bool on_fifth_call(void *calls) {
    return ++*(int *)calls >= 5;
}

Test(videos, waiting_on_a_silent_pipe_can_be_interrupted) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    int calls = 0;
    video_settings settings = {.interrupted = on_fifth_call, .listener = &calls};
    video *none = NULL;
    cr_assert(video_is_live("pipe"));
    CHECK_FAILS(video_open("pipe", &settings, &none, &failure), SPDLRR_CANCELLED, "interrupted");
}

Test(videos, a_public_name_has_no_secrets) {
    static const char *const cases[][2] = {
        {"rtsp://admin:p@ss@camera.example:554/live", "rtsp://camera.example:554/live"},
        {"http://camera.example/a@b.mjpg?token=1", "http://camera.example/a@b.mjpg"},
        {"me@home?.mp4", "me@home?.mp4"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autofree char *shown = video_public_name(cases[k][0]);
        cr_assert_str_eq(shown, cases[k][1]);
    }
}
