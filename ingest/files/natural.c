#include "ingest/files/natural.h"

#include <glib.h>
#include <string.h>

/* strverscmp would put 010 before 9, and GLib's keys follow the locale. */
int natural_compare(const void *first, const void *second) {
    const char *whole_a = *(const char *const *)first, *whole_b = *(const char *const *)second;
    const char *a = whole_a, *b = whole_b;
    while (*a && *b) {
        size_t length = 1;
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, "0123456789");
            size_t other = strspn(b, "0123456789");
            if (length != other)
                return length < other ? -1 : 1;
        }
        int order = g_ascii_strncasecmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return *a || *b ? (*a ? 1 : -1) : strcmp(whole_a, whole_b);
}
