#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ingest/files/array_writer.h"
#include "ingest/files/output.h"
#include "ingest/files/samples.h"
#include "ingest/files/table_writer.h"
#include "solver/geometry/spd.h"
#include "tests/files/reading.h"
#include "tests/support/points.h"

TestSuite(writers, .init = folder_enter, .fini = folder_leave);

Test(writers, a_table_holds_any_integer_and_is_not_named_as_another_format) {
    const char *const columns[] = {"n", NULL};
    AUTO(table_writer) table_writer *writer = NULL;
    CHECK_FAILS(table_writer_open("a.csv.gz", columns, &writer, &failure), SPDLRR_INVALID, ".csv");
    CHECK_OK(table_writer_open("a.csv", columns, &writer, &failure));
    const int64_t numbers[] = {0, -10, INT64_MAX, INT64_MIN};
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++)
        table_put_integer(writer, numbers[k]);
    CHECK_OK(table_writer_commit(writer, &failure));
    g_autofree char *text = get_text("a.csv");
    cr_assert(g_str_equal(text, "n\n0\n-10\n9223372036854775807\n-9223372036854775808\n"));
}

static const char *const names[] = {"out.npy", "out.npz", "out.mat", "out.csv", "out.tsv"};

static size_t files_here(void) {
    g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

Test(writers, matrices_read_back_unchanged_in_every_format) {
    for (size_t d = 1; d <= 6; d++) {
        /* As many as they are wide, and so small that each row is valid correlations too. */
        AUTO_FREE double *points = points_random(d, d, d, 2, 1);
        for (size_t k = 0; k < d * d * d; k++)
            points[k] *= 1e-9;
        CHECK_OK(spd_admit(d, d, points, 0, 0, NULL, &failure));
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
            AUTO(array_writer) array_writer *writer = NULL;
            named_array layout = {"descriptors", 3, .shape = {d, d, d}};
            CHECK_OK(array_writer_open(names[k], &layout, &writer, &failure));
            for (size_t row = 0; row < d; row++)
                CHECK_OK(array_writer_append(writer, points + row * d * d, 1, &failure));
            CHECK_OK(array_writer_commit(writer, &failure));
            check_matrices(names[k], DEFAULTS, d, d, points);
        }
    }
}

Test(writers, samples_read_back_with_their_labels) {
    static const double values[] = {0.5, 2, 3, 4, 5, 6.25};
    const named_array arrays[] = {
        {"fea", 2, {2, 3}, .values = values},
        {"gnd", 1, {2}, (int64_t[]){7, -8}, true},
        {"rate", 0, .values = values},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        CHECK_OK(arrays_save(names[k], arrays, 3, &failure));
        AUTO(sample_set) sample_set *samples = NULL;
        CHECK_OK(sample_set_read(names[k], &DEFAULTS, &samples, &failure));
        cr_assert(samples->count == 2 && samples->features == 3);
        for (size_t j = 0; j < 6; j++)
            CHECK_NEAR(samples->values[j], values[j], 0);
        cr_assert(g_strcmp0(samples->labels[1], k == 1 || k == 2 ? "-8" : NULL) == 0);
    }
    size_t shape[2];
    AUTO_FREE double *rate = NULL;
    CHECK_OK(array_load("out.mat", "rate", shape, &rate, &failure));
    cr_assert(shape[0] == 1 && shape[1] == 1 && *rate == 0.5);
}

Test(writers, an_unfinished_file_leaves_the_old_one_and_no_trace) {
    put_text("out.npy", "old");
    array_writer *writer;
    CHECK_OK(array_writer_open("out.npy", &(named_array){"w", 1, .shape = {2}}, &writer, &failure));
    CHECK_OK(array_writer_append(writer, (double[]){1}, 1, &failure));
    CHECK_FAILS(array_writer_commit(writer, &failure), SPDLRR_INVALID, "only 1");
    array_writer_free(writer);
    g_autofree char *text = get_text("out.npy");
    cr_assert(g_str_equal(text, "old") && files_here() == 1);
}

Test(writers, a_write_that_fails_leaves_nothing) {
    AUTO_FREE double *points = points_random(1, 5, 400, 2, 1);
    named_array array = {"descriptors", 3, {400, 5, 5}, .values = points};
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, 20000}) == 0);
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        CHECK_FAILS(arrays_save(names[k], &array, 1, &failure), SPDLRR_IO, "");
        cr_assert(files_here() == 0, "%s", names[k]);
    }
}

Test(writers, a_link_is_written_through) {
    put_text("real.txt", "old");
    cr_assert(symlink("real.txt", "link.txt") == 0);
    CHECK_OK(output_save("link.txt", "new", 3, &failure));
    g_autofree char *text = get_text("real.txt");
    cr_assert(g_str_equal(text, "new") && g_file_test("link.txt", G_FILE_TEST_IS_SYMLINK));
}

Test(writers, an_unknown_extension_is_refused) {
    CHECK_FAILS(array_format_check("w.xlsx", &failure), SPDLRR_INVALID, ".npy");
}
