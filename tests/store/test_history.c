// The history under a clock that jumps.
#include <stdlib.h>
#include <unistd.h>

#include "store/history.h"
#include "tests/store/made_up.h"

enum { DAY = 24 * 3600, TODAY = 20000, KEEP = 6 };

// Each snapshot's size is its day.
static void refresh_on(const char *store, int64_t day, uint64_t *generation) {
    made_up_publish(store, (MadeUp){day, day * DAY + DAY / 2, ++*generation, .keep = KEEP}, NULL);
}

static int64_t day_found_for(const char *store, int64_t day) {
    Error error;
    StoreView *view = made_up_view(store);
    StoreRoot earlier = {0};
    REQUIRE_OK(history_open_since(store, view->roots, (day + 1) * DAY - 1, &earlier.snapshot, &error));
    int64_t found = made_up_size(&earlier);
    snapshot_close(earlier.snapshot);
    view_close(view);
    return found;
}

static void the_history_outlasts_a_wrong_clock(void **state) {
    static const int64_t wrong_days[] = {10957, TODAY - KEEP - 1, TODAY + 5000};
    for (size_t row = 0; row < COUNT_OF(wrong_days); row++) {
        FilePath store = files_path(*state, (char[]){(char)('a' + row), '\0'});
        uint64_t generation = 0;
        for (int64_t day = TODAY - KEEP; day <= TODAY; day++)
            refresh_on(store.text, day, &generation);
        for (int jump = 0; jump < 3; jump++) {
            refresh_on(store.text, wrong_days[row], &generation);
            refresh_on(store.text, TODAY, &generation);
        }
        // A later day, right or wrong, is one more day, and takes the place of the oldest.
        for (int64_t day = TODAY - KEEP + (wrong_days[row] > TODAY); day <= TODAY; day++)
            assert_int_equal(day_found_for(store.text, day), day);
        assert_in_range(made_up_count_files(files_path(store.text, FILES_HISTORY).text, ".snapshot"), KEEP, KEEP + 1);
    }
}

static void a_file_that_cannot_be_opened_is_never_removed(void **state) {
    uint64_t generation = 0;
    for (int64_t day = 0; day < 2; day++)
        refresh_on(*state, TODAY + day, &generation);
    FilePath first = files_history_path(*state, MADE_UP_ID, 1);
    REQUIRE(truncate(first.text, 100) == 0);
    for (int64_t day = 2; day < 2 * KEEP; day++)
        refresh_on(*state, TODAY + day, &generation);
    assert_int_equal(access(first.text, F_OK), 0);
}

int main(void) {
    setenv("TZ", "UTC", 1);
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_history_outlasts_a_wrong_clock),
        STORE_TEST(a_file_that_cannot_be_opened_is_never_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
