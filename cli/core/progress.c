#include "cli/core/progress.h"

#include <glib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/core/result.h"
#include "solver/base/clock.h"

enum {
    BAR_WIDTH = 24,
};

static GMutex lock;
static struct {
    bool drawn;
    double drawn_at, began_at;
    size_t began_with, done, total;
} line;

static bool is_due(void) {
    double now = clock_seconds();
    if (now - line.drawn_at < 0.1)
        return false;
    line.drawn_at = now;
    return isatty(STDERR_FILENO) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

/* A line that wraps could not be drawn over, so it is cut to the terminal. */
static void draw(const char *text) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *safe = text_printable(text);
    glong room = size.ws_col > 1 ? size.ws_col - 1 : 79;
    g_autofree char *cut = g_utf8_substring(safe, 0, MIN(room, g_utf8_strlen(safe, -1)));
    fprintf(stderr, "\r%s\033[K", cut);
    line.drawn = true;
}

static void append_bar(GString *text, size_t done, size_t total) {
    double share = MIN(1.0, (double)done / (double)total);
    g_string_append(text, " [");
    for (int k = 0; k < BAR_WIDTH; k++)
        g_string_append_c(text, k < share * BAR_WIDTH ? '#' : '.');
    g_string_append_printf(text, "] %zu/%zu", done, total);
    double spent = clock_seconds() - line.began_at;
    if (spent > 1 && done > line.began_with && done < total) {
        long left = (long)(spent * (double)(total - done) / (double)(done - line.began_with));
        g_string_append_printf(text, ", %ld:%02ld left", left / 60, left % 60);
    }
}

void progress_show(const char *activity, size_t done, size_t total) {
    g_mutex_lock(&lock);
    if (done < line.done || total != line.total) {
        line.began_at = clock_seconds();
        line.began_with = done;
    }
    line.done = done;
    line.total = total;
    if (is_due()) {
        g_autoptr(GString) text = g_string_new(activity);
        if (total > 0)
            append_bar(text, done, total);
        else if (done > 0)
            g_string_append_printf(text, " %zu", done);
        draw(text->str);
    }
    g_mutex_unlock(&lock);
}

void progress_solve(void *listener, const solve_info *so_far) {
    (void)listener;
    char text[64];
    snprintf(text, sizeof text, "solving: pass %zu, gap %.1e", so_far->passes, so_far->gap);
    progress_show(text, 0, 0);
}

void progress_clear(void) {
    g_mutex_lock(&lock);
    if (line.drawn)
        fputs("\r\033[K", stderr);
    line.drawn = false;
    g_mutex_unlock(&lock);
}

void notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_printable(text);
    progress_clear();
    fprintf(stderr, "spdlrr: %s\n", safe);
}
