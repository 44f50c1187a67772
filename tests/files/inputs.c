#include <stdio.h>
#include <unistd.h>

#include "ingest/files/array_writer.h"
#include "tests/files/reading.h"
#include "tests/support/points.h"

TestSuite(inputs, .init = folder_enter, .fini = folder_leave);

static input_list *list_of(const char *name, input_settings settings) {
    input_list *list;
    CHECK_OK(input_list_new(&name, 1, &settings, &list, &failure));
    return list;
}

Test(inputs, a_folder_is_read_in_natural_order_without_its_notes) {
    put_text("set/m10.csv", "4");
    put_text("set/M9.csv", "3");
    put_text("set/m002.csv", "2");
    put_text("set/m011.csv", "5");
    put_text("set/._m1.csv", "x");
    put_text("set/labels.csv", "id,label\n0,a\n");
    put_text("set/notes.txt", "from 2024");
    cr_assert(symlink(".", "set/loop") == 0);
    check_matrices("set", DEFAULTS, 4, 1, (double[]){2, 3, 4, 5});
    put_text("mixed/a.npy", "");
    put_text("mixed/a.png", "");
    check_refused("mixed", DEFAULTS, "files of arrays (1) and pictures (1)");
}

Test(inputs, folders_label_their_files_if_there_are_several) {
    put_text("set/cat/a.csv", "1");
    put_text("set/dog/b.csv", "2");
    AUTO(input_list) input_list *both = list_of("set/", DEFAULTS);
    cr_assert_str_eq(input_list_label(both, 1), "dog");
    AUTO(input_list) input_list *one = list_of("set/cat", DEFAULTS);
    cr_assert_null(input_list_label(one, 0));
    AUTO(input_list) input_list *files = list_of("set", (input_settings){.labels = LABELS_FILE});
    cr_assert_str_eq(input_list_label(files, 1), "b");
}

Test(inputs, sizes_that_differ_between_files_are_named) {
    put_text("set/1.csv", "2");
    put_text("set/2.csv", "2,1\n1,2\n");
    check_refused("set", DEFAULTS, "set/2.csv gives 2 x 2");
}

static bool same_hash(input_list *first, size_t i, input_list *second, size_t j) {
    uint8_t a[INPUT_HASH_SIZE], b[INPUT_HASH_SIZE];
    CHECK_OK(input_list_hash(first, i, a, &failure));
    CHECK_OK(input_list_hash(second, j, b, &failure));
    return memcmp(a, b, sizeof a) == 0;
}

Test(inputs, a_file_is_known_by_its_content_and_how_it_is_read) {
    const struct {
        const char *text;
        input_settings settings;
        bool same;
    } others[] = {{"2", .same = true}, {"3", .same = false}, {"2", {.window = 8}, false}};
    for (size_t k = 0; k < G_N_ELEMENTS(others); k++) {
        AUTO(input_list) input_list *first = list_of(put_text("set/a.csv", "2"), DEFAULTS);
        AUTO(input_list)
        input_list *second = list_of(put_text("set/b.csv", others[k].text), others[k].settings);
        cr_assert(same_hash(first, 0, second, 0) == others[k].same);
    }
    AUTO(input_list) input_list *twins = list_of("set", DEFAULTS);
    cr_assert(!same_hash(twins, 0, twins, 1));
}

Test(inputs, a_bad_matrix_refuses_its_file_or_is_skipped) {
    enum {
        COUNT = 5000,
        BAD = 4500
    };
    AUTO_FREE double *points = points_random(1, 2, COUNT, 2, 1);
    points[4 * BAD] = -1;
    CHECK_OK(
        arrays_save("a.npy", &(named_array){"a", 3, {COUNT, 2, 2}, .values = points}, 1, &failure));
    AUTO(input_list) input_list *strict = list_of("a.npy", DEFAULTS);
    AUTO(input) input *reader = NULL;
    CHECK_FAILS(input_open(strict, 0, &reader, &failure), SPDLRR_INVALID, "a.npy: matrix 4500");

    AUTO(input_list) input_list *list = list_of("a.npy", (input_settings){.skip_invalid = true});
    AUTO(input) input *lenient = NULL;
    CHECK_OK(input_open(list, 0, &lenient, &failure));
    size_t count = 0;
    input_batch batch;
    do {
        CHECK_OK(input_read(lenient, &batch, &failure));
        for (size_t k = 0; k < batch.count; k++, count++)
            cr_assert(batch.matrices[4 * k] == points[4 * (batch.index + k)]);
    } while (batch.count > 0);
    cr_assert(count == COUNT - 1 && input_rejected(lenient) == 1);
    cr_assert(strstr(input_warning(lenient), "matrix 4500"));
}

static void write_samples(FILE *out, size_t first, size_t end) {
    if (first == 0)
        fputs("Recording\ntime,Fz,Cz,label\n", out);
    for (size_t t = first; t < end; t++)
        fprintf(out, "%zu,%.6f,%.6f,%s\n", t, sin(t * t), cos(3.0 * t), t < 20 ? "rest" : "move");
    fflush(out);
}

Test(inputs, a_signal_in_a_pipe_gives_each_window_as_it_arrives) {
    static const size_t hops[] = {3, 8, 11};
    for (size_t k = 0; k < G_N_ELEMENTS(hops); k++) {
        input_settings settings = {.window = 8, .hop = hops[k], .sample_rate = 2};
        FILE *out = fopen("whole.csv", "w");
        write_samples(out, 0, 50);
        fclose(out);
        AUTO(point_set) point_set *whole = NULL;
        CHECK_OK(read_points("whole.csv", settings, &whole));
        cr_assert(whole->dimension == 2 && whole->count == 42 / hops[k] + 1);

        int ends[2];
        cr_assert(pipe(ends) == 0);
        out = fdopen(ends[1], "w");
        write_samples(out, 0, 8);
        g_autofree char *name = g_strdup_printf("/dev/fd/%d", ends[0]);
        AUTO(input_list) input_list *list = list_of(name, settings);
        AUTO(input) input *reader = NULL;
        CHECK_OK(input_open(list, 0, &reader, &failure));
        input_batch batch;
        for (size_t j = 0; j < whole->count; j++) {
            CHECK_OK(input_read(reader, &batch, &failure));
            cr_assert(batch.count == 1 && batch.index == j);
            CHECK_NEAR(batch.seconds, j * hops[k] / 2.0, 1e-12);
            CHECK_NEAR(batch.matrices[1], whole->matrices[4 * j + 1], 1e-14);
            cr_assert(g_strcmp0(batch.labels[0], whole->labels[j]) == 0);
            write_samples(out, 8 + j * hops[k], size_min(8 + (j + 1) * hops[k], 50));
        }
        fclose(out);
        CHECK_OK(input_read(reader, &batch, &failure));
        cr_assert(batch.count == 0);
        close(ends[0]);
    }
}
