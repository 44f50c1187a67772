#include "ingest/files/number.h"
#include "solver/base/random.h"
#include "tests/files/reading.h"

TestSuite(tables, .init = folder_enter, .fini = folder_leave);

static const char *csv(const char *text) {
    return put_text("table.csv", text);
}

static const double three[] = {2.5, 0.5, 0.5, 1.5, 4, -1, -1, 3.25, 1.5, 0, 0, 2};

Test(tables, every_spelling_gives_the_same_matrices) {
    static const char *const spellings[] = {
        "2.5,0.5,0.5,1.5\n4,-1,-1,3.25\n1.5,0,0,2\n",
        "2.5,0.5,0.5,1.5\r\n4,-1,-1,3.25\r\n1.5,0,0,2",
        "2.5,0.5,0.5,1.5\r4,-1,-1,3.25\r1.5,0,0,2\r",
        "\ufeff2.5\t0.5\t0.5\t1.5\n4\t-1\t-1\t3.25\n1.5\t0\t0\t2\n",
        "2,5;0,5;0,5;1,5\n4;-1;-1;3,25\n1,5;0;0;2\n",
        "\"2,5\",\"0,5\",\"0,5\",\"1,5\"\n4,-1,-1,\"3,25\"\n\"1,5\",0,0,2\n",
        "# made by savetxt\n  2.5e+00  5.0e-01  5.0e-01 1.5e0\n 4 \u22121 -1 3.25\n1.5 0 0 +2\n",
        "2.5, 0.5, 0.5, 1.5,\n\n,,,,\n4, -1, -1, 3.25,\n1.5, 0, 0, 2,\n\n",
        "Covariances, week 3\n\na,b,c,d\n2.5,0.5,0.5,1.5\n4,-1,-1,3.25\n1.5,0,0,2\n\nExported\n",
        "sep=;\nid;a;b;c;d\n7;2,5;0,5;0,5;1,5\n3;4;-1;-1;3,25\n9;1,5;0;0;2\n",
        "0,2.5,0.5,0.5,1.5\n1,4,-1,-1,3.25\n2,1.5,0,0,2\n",
        "s01,2.5,0.5,0.5,1.5\ns02,4,-1,-1,3.25\ns03,1.5,0,0,2\n",
        ",0,1,2,3\n0,2.5,0.5,0.5,1.5\n1,4,-1,-1,3.25\n2,1.5,0,0,2\n",
        "0,1,2,3\n2.5,0.5,0.5,1.5\n4,-1,-1,3.25\n1.5,0,0,2\n",
        "\"a\" \"b\" \"c\" \"d\"\n\"1\" 2.5 0.5 0.5 1.5\n\"2\" 4 -1 -1 3.25\n\"3\" 1.5 0 0 2\n",
        "a,b,c,d\n2.5,0.5,0.5,1.5\na,b,c,d\n4,-1,-1,3.25\n1.5,0,0,2\n",
        "id,a,b,c\n0,2.5,0.5,1.5\n1,4,-1,3.25\n2,1.5,0,2\nTotal,8,-0.5,6.75\n",
        "S_2_2,S_1_1,S_1_2\n1.5,2.5,0.5\n3.25,4,-1\n2,1.5,0\n",
        "2.5,0.5,1.5\n4,-1,3.25\n1.5,0,2\n",
        "11,2.5,0.5,1.5\n12,4,-1,3.25\n13,1.5,0,2\n",
        "2.5,0.5\n0.5,1.5\n\n4,-1\n-1,3.25\n\n1.5,0\n0,2\n",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(spellings); k++)
        check_matrices(csv(spellings[k]), DEFAULTS, 3, 2, three);
}

Test(tables, a_file_may_be_one_matrix_with_names) {
    static const double one[] = {1, 0.5, 0.25, 0.5, 1, 0.5, 0.25, 0.5, 1};
    check_matrices(csv("1,0.5,0.25\n0.5,1,0.5\n0.25,0.5,1\n"), DEFAULTS, 1, 3, one);
    check_matrices(csv(",Fz,Cz,Pz\nFz,1,0.5,0.25\nCz,0.5,1,0.5\nPz,0.25,0.5,1\n"), DEFAULTS, 1, 3,
                   one);
    check_matrices(csv(",Pz,Fz,Cz\nFz,0.25,1,0.5\nCz,0.5,0.5,1\nPz,1,0.25,0.5\n"), DEFAULTS, 1, 3,
                   one);
    check_matrices(csv("-0.5,-0.25,-0.5\n"), DEFAULTS, 1, 3,
                   (double[]){1, -0.5, -0.25, -0.5, 1, -0.5, -0.25, -0.5, 1});
}

Test(tables, a_single_column_is_matrices_of_size_one) {
    check_matrices(csv("2\n3\n"), DEFAULTS, 2, 1, (double[]){2, 3});
    check_matrices(csv("0.25\n0.5\n"), DEFAULTS, 2, 1, (double[]){0.25, 0.5});
}

Test(tables, the_triangle_that_gives_valid_matrices_wins) {
    static const double one[] = {4, 1, -2, 1, 5, 1.5, -2, 1.5, 6};
    check_matrices(csv("4,1,-2,5,1.5,6\n"), DEFAULTS, 1, 3, one);
    check_matrices(csv("4,1,5,-2,1.5,6\n"), DEFAULTS, 1, 3, one);
}

Test(tables, two_valid_readings_name_the_flag) {
    csv("0.5,0.125,0.25\n0.25,0.125,0.5\n");
    check_refused("table.csv", DEFAULTS, "--layout upper (2 x 2) or --layout upper-correlation");
    check_matrices("table.csv", (input_settings){.layout = LAYOUT_UPPER}, 2, 2,
                   (double[]){0.5, 0.125, 0.125, 0.25, 0.25, 0.125, 0.125, 0.5});
}

Test(tables, a_header_that_names_the_entries_settles_the_reading) {
    static const double one[] = {1, .1, .2, .3, .1, 1, .15, .05, .2, .15, 1, .25, .3, .05, .25, 1};
    check_refused(csv(".1,.2,.3,.15,.05,.25\n"), DEFAULTS, "--layout lower-correlation");
    check_matrices(csv("r12,r13,r14,r23,r24,r34\n.1,.2,.3,.15,.05,.25\n"), DEFAULTS, 1, 4, one);
    check_matrices(csv("r10,r20,r21,r30,r31,r32\n.1,.2,.15,.3,.05,.25\n"), DEFAULTS, 1, 4, one);
}

Test(tables, small_covariances_are_not_taken_for_correlations) {
    check_matrices(csv("2e-9,1e-9,3e-9\n"), DEFAULTS, 1, 2, (double[]){2e-9, 1e-9, 1e-9, 3e-9});
    check_refused(csv("2e-9,1e-9,2e-9\n1e-9,2e-9,1e-9\n"), DEFAULTS, "matrix 1 is indefinite");
    check_refused(csv("3e-4,-2e-5,1e-5\n-4e-5,2e-3,1e-5\n"), DEFAULTS, "indefinite");
    check_refused(csv(".2,.1,.2\n.3,.1,.2\n.1,.2,.1\n.4,.1,.4\n"), DEFAULTS, "--layout");
}

Test(tables, faults_are_named_with_their_place) {
    check_refused(csv("1,2\n2,1\n"), DEFAULTS, "matrix 0 is indefinite");
    check_refused(csv("2,1,1,2\n2e-13,1e-13,0,2e-13\n"), DEFAULTS, "matrix 1 is not symmetric");
    check_refused(csv("2,1,1,2\n2,NaN,NaN,2\n"), DEFAULTS, "matrix 1 is not finite");
    check_refused(csv("a,b,c,d\n2,1,1,2\n\n2,n/a,1,2\n"), DEFAULTS, "line 4, column 2: 'n/a'");
    check_refused(csv("a,b,c,d\nNA,NA,NA,NA\n2,1,1,2\n"), DEFAULTS, "line 2, column 1: 'NA'");
    check_refused(csv("#REF!,#DIV/0!,#N/A,2\n2,1,1,2\n"), DEFAULTS, "line 1, column 1");
    check_refused(csv("id,a,b,c,d\n0,,,,\n1,2,1,1,2\n"), DEFAULTS, "line 2 has 1 cells");
    check_refused(csv("2,?,1,2\r\n2,1,1,2\r\n3,1,1,2\r\n"), DEFAULTS, "line 1, column 2");
    check_refused(csv("2,1,1,2\r\n2,1,1,2\r\n2"), DEFAULTS, "line 3 has 1 cells");
    check_refused(csv("2;1,5;1,5;2\n2;1.5;1.5;2\n"), DEFAULTS, "another decimal mark");
    check_refused(csv("\"2,000\",1,1,\"2,000\"\n"), DEFAULTS, "decimals or thousands");
    check_refused(csv("2,1,1,2\n\"2,1,1,2\n"), DEFAULTS, "line 2 opens a quote");
    check_refused(csv("1,2,3,4,5,6,7\n"), DEFAULTS, "--window");
    check_refused(csv("id,name\n"), DEFAULTS, "no numbers");
    check_refused(csv(""), DEFAULTS, "empty");
}

Test(tables, a_column_of_labels_comes_along) {
    static const char *const tables[] = {
        "id,Label,a,b,c\n0,1,2.5,0.5,1.5\n1,2,4,-1,3.25\n2,1,1.5,0,2\n",
        "2.5,0.5,1.5,1x\n4,-1,3.25,2x\n1.5,0,2,1x\n",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++) {
        check_matrices(csv(tables[k]), DEFAULTS, 3, 2, three);
        AUTO(point_set) point_set *points = NULL;
        CHECK_OK(read_points("table.csv", DEFAULTS, &points));
        cr_assert(points->labels[1][0] == '2' && points->labels[2][0] == '1');
    }
}

Test(tables, a_last_column_of_few_whole_numbers_is_labels) {
    static const char *const tables[] = {
        "2.5,0.5,1.5,1\n4,-1,3.25,2\n1.5,0,2,1\n3,1,2,2\n",
        "0,2.5,0.5,0.5,1.5,1.0\n1,4,-1,-1,3.25,2.0\n2,1.5,0,0,2,1.0\n3,3,1,1,2,2.0\n",
        "a,b,c,y\n2.5,0.5,1.5,1\n4,-1,3.25,2\n1.5,0,2,1\n3,1,2,2\n",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++) {
        AUTO(point_set) point_set *points = NULL;
        CHECK_OK(read_points(csv(tables[k]), DEFAULTS, &points));
        cr_assert(points->count == 4 && points->dimension == 2);
        for (size_t j = 0; j < G_N_ELEMENTS(three); j++)
            cr_assert(points->matrices[j] == three[j]);
        cr_assert(g_str_equal(points->labels[1], "2") && g_str_equal(points->labels[2], "1"));
    }
    check_refused(csv("2.5,1,0.5,2\n3.5,1,0.5,3\n"), DEFAULTS, "not symmetric");
}

Test(tables, singular_matrices_are_judged_by_their_digits) {
    static const char *const formats[] = {"%.4f", "%.6g", "%.9g", "%.15g", "%.18e"};
    for (size_t k = 0; k < G_N_ELEMENTS(formats); k++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t j = 0; j < 9; j++) {
            g_string_append_printf(text, formats[k], (j % 4 == 0) - 1.0 / 3);
            g_string_append_c(text, j % 3 == 2 ? '\n' : ',');
        }
        AUTO(point_set) point_set *points = NULL;
        CHECK_OK(read_points(csv(text->str), DEFAULTS, &points));
        cr_assert(points->repaired == 1, "%s", formats[k]);
    }
    check_matrices(csv("1,0.99\n0.99,1\n"), DEFAULTS, 1, 2, (double[]){1, 0.99, 0.99, 1});
}

Test(tables, utf16_with_its_mark_is_read) {
    size_t size;
    g_autofree char *text = g_convert("µV\tb\tc\n2.5\t0.5\t1.5\n4\t-1\t3.25\n1.5\t0\t2\n", -1,
                                      "UTF-16", "UTF-8", NULL, &size, NULL);
    cr_assert(g_file_set_contents("table.txt", text, (gssize)size, NULL));
    check_matrices("table.txt", DEFAULTS, 3, 2, three);
}

Test(tables, numbers_read_back_exactly_under_either_mark) {
    uint64_t seed = 1;
    for (int k = 0; k < 2000; k++) {
        double value = ldexp(random_normal(&seed), (int)random_below(&seed, 200) - 100);
        g_autofree char *text = g_strdup_printf("%.17g", value);
        written_number number;
        cr_assert(number_parse(text, '.', &number) && number.value == value, "%s", text);
        cr_assert(number_parse(g_strdelimit(text, ".", ','), ',', &number) &&
                  number.value == value);
    }
}

Test(tables, numbers_of_any_length_are_rounded_as_strtod_does) {
    uint64_t seed = 2;
    for (int k = 0; k < 40000; k++) {
        double value = ldexp(random_normal(&seed), (int)random_below(&seed, 160) - 80);
        /* Midway between two doubles, where rounding twice goes wrong. */
        long double midway = ((long double)value + nextafter(value, 0)) / 2;
        char text[64];
        g_snprintf(text, sizeof text, "%.*Lg", 1 + k % 21, midway);
        written_number number;
        cr_assert(number_parse(text, '.', &number) && number.value == strtod(text, NULL), "%s",
                  text);
    }
}

Test(tables, thousands_come_in_threes) {
    written_number number;
    cr_assert(number_parse("1.234.567,50", ',', &number) && number.value == 1234567.5);
    cr_assert(number.digits == 9 && number.decimals == 2);
    cr_assert(number_mark("1,234") == 0 && number_mark("0,234") == ',' &&
              number_mark("1,23") == ',' && number_mark("1,234.5") == '.');
    cr_assert(!text_is_number("1.2.3") && !text_is_number("0x10") && !text_is_number("e5") &&
              !text_is_number("-") && !text_is_number("2024-01-02"));
}
