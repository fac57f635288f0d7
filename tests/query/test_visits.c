// The record of opened files.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "query/visits.h"
#include "tests/support/testing.h"

enum { DAY = 86400, NOW = 1767225600 };

static char record[4096];

static int remove_record(void **state) {
    (void)state;
    return unlink(record);
}

static void often_and_lately_both_count(void **state) {
    (void)state;
    Visits visits = {0};
    for (int i = 0; i < 3; i++)
        visits_record(&visits, "/often long ago", NOW - 100 * DAY);
    visits_record(&visits, "/once\nlast week", NOW - 7 * DAY);
    visits_record(&visits, "/twice", NOW - DAY);
    visits_record(&visits, "/twice", NOW - DAY);
    visits_record(&visits, "/first now", NOW);
    visits_free(&visits); // as another browser would have it
    visits_record(&visits, "/second now", NOW);
    visits_load(&visits);
    static const char *const order[] = {"/twice", "/second now", "/first now", "/once\nlast week", "/often long ago"};
    assert_int_equal(visits.count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_string_equal(visits.files[i].path, order[i]);
    visits_record(&visits, "/years later", NOW + 1000 * DAY);
    assert_int_equal(visits.count, 1);
    visits_free(&visits);
}

static void the_record_is_private_and_bounded(void **state) {
    (void)state;
    Visits visits = {0};
    char path[32];
    for (int i = 0; i < VISITS_MOST + 5; i++) {
        snprintf(path, sizeof path, "/file%d", i);
        visits_record(&visits, path, NOW + i);
    }
    visits_load(&visits);
    assert_int_equal(visits.count, VISITS_MOST);
    assert_string_equal(visits.files[0].path, path);
    assert_string_equal(visits.files[VISITS_MOST - 1].path, "/file5");
    struct stat status;
    assert_int_equal(stat(record, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    visits_free(&visits);
}

int main(void) {
    char *folder = test_folder_create();
    setenv("XDG_STATE_HOME", folder, 1);
    snprintf(record, sizeof record, "%s/warpfind/opened", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(often_and_lately_both_count, remove_record),
        cmocka_unit_test_teardown(the_record_is_private_and_bounded, remove_record),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    test_folder_remove(folder);
    return failed;
}
