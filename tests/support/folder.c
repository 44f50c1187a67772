#include "tests/support/folder.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

static char *folder;

void folder_enter(void) {
    folder = g_dir_make_tmp("spdlrr-test-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void folder_leave(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&folder, g_free);
}
