#include "ingest/files/labels.h"
#include "ingest/files/array_writer.h"
#include "ingest/files/table_writer.h"
#include "tests/files/reading.h"

TestSuite(labels, .init = folder_enter, .fini = folder_leave);

static void check_label(const label_file *known, int64_t id, const char *expected) {
    const char *label = label_file_find(known, id);
    cr_assert(g_strcmp0(label, expected) == 0, "%d has '%s'", (int)id, label ? label : "");
}

Test(labels, every_spelling_gives_the_same_labels) {
    static const char *const spellings[] = {
        "id,label\n0,left hand\n2,pied gauche é\n",
        "\ufeffID;Label\r\n2;pied gauche é\r\n\r\n1;\r\n0;left hand\r\n",
        "Trial 7, by eye\n\nnote\tlabel\tid\na,b\t left hand \t0.0\n\tpied gauche é\t2\nChecked\n",
        ",id,label\n0,0,\"left hand\"\n1,2,pied gauche é\n2,2,pied gauche é\n",
        "2024 results\nid, label\n0, left hand\n2, pied gauche é\n",
        "id;label;seen\n0;left hand;May 3, 2024\n2;pied gauche é;May 4, 2024\n",
        "id,label,,\n0,left hand,,unsure\n2,pied gauche é,,\n",
        "0,left hand\n2,pied gauche é\n",
        "label\nleft hand\n\npied gauche é\n",
        "left hand\n\npied gauche é\n",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(spellings); k++) {
        AUTO(label_file) label_file *known = NULL;
        CHECK_OK(label_file_read(put_text("labels.csv", spellings[k]), &known, &failure));
        cr_assert(known->count == 2, "%s", spellings[k]);
        check_label(known, 0, "left hand");
        check_label(known, 1, NULL);
        check_label(known, 2, "pied gauche é");
    }
}

Test(labels, faults_are_named_with_their_line) {
    static const char *const cases[][2] = {
        {"id,label\n0,a\n0,b\n", "lines 2 and 3 give id 0"},
        {"id,label\n0,a\n-1,b\n", "line 3"},
        {"id,label\n0,a\n1.5,b\n", "line 3"},
        {"id,label\n0,a\n1,caf\xe9\n", "line 3 is not in UTF-8"},
        {"id,label\n0,a\n1,hand, left\n", "line 3 has 3 cells, but the header 2"},
        {"\"id\" \"label\"\n\"1\" 0 5\n\"2\" 1 6\n", "line 2 has 3 cells"},
        {"point,kind,note\n0,a,b\n", "columns id and label"},
        {"id,label\n", "no labels"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        label_file *known;
        CHECK_FAILS(label_file_read(put_text("labels.csv", cases[k][0]), &known, &failure),
                    SPDLRR_INVALID, cases[k][1]);
    }
}

Test(labels, an_array_has_a_label_per_point) {
    named_array array = {"labels", 1, {3}, .values = (double[]){-1, NAN, 2}};
    CHECK_OK(arrays_save("labels.npy", &array, 1, &failure));
    AUTO(label_file) label_file *known = NULL;
    CHECK_OK(label_file_read("labels.npy", &known, &failure));
    check_label(known, 0, "-1");
    check_label(known, 1, NULL);
    check_label(known, 2, "2");
}

Test(labels, text_stays_text_in_a_spreadsheet_and_reads_back) {
    static const char *const texts[] = {"=1+1",  "@SUM(A1)", "-2+3",       "'=quoted",  "-1",
                                        "a,b;c", "it's",     "say \"hi\"", "two\nlines"};
    AUTO(table_writer) table_writer *writer = NULL;
    CHECK_OK(
        table_writer_open("out.csv", (const char *[]){"id", "label", NULL}, &writer, &failure));
    for (size_t k = 0; k < G_N_ELEMENTS(texts); k++) {
        table_put_integer(writer, (int64_t)k);
        table_put_text(writer, texts[k]);
    }
    CHECK_OK(table_writer_commit(writer, &failure));
    g_autofree char *text = get_text("out.csv");
    cr_assert(
        g_str_has_prefix(text, "id,label\n0,'=1+1\n1,'@SUM(A1)\n2,'-2+3\n3,''=quoted\n4,-1\n"));
    AUTO(label_file) label_file *known = NULL;
    CHECK_OK(label_file_read("out.csv", &known, &failure));
    for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
        check_label(known, (int64_t)k, texts[k]);
}

Test(labels, classes_are_numbered_in_natural_order) {
    int classes[5];
    g_auto(GStrv) names =
        labels_number((const char *[]){"c10", NULL, "c9", "B", "c10"}, 5, classes);
    cr_assert(g_strv_equal((const char **)names, (const char *[]){"B", "c9", "c10", NULL}));
    cr_assert(memcmp(classes, (int[]){2, -1, 1, 0, 2}, sizeof classes) == 0);
}
