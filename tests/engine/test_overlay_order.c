// The order of entries of two snapshots of one root, against that of their paths.
#include "index-format/path.h"
#include "search/overlay_order.h"
#include "tests/engine/sample.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

// With one seed, the smaller sample is a part of the larger.
static void overlays_order_as_paths_do(void **state) {
    (void)state;
    Error error;
    Snapshot *overlay = sample_snapshot((SampleShape){41, 3000, "/base/sample", 10});
    Snapshot *base = sample_snapshot((SampleShape){41, 4000, "/base/sample", 10});
    PathBuilder paths[2] = {{.style = PATH_STORED}, {.style = PATH_STORED}};
    Buffer scratch[2] = {{0}};
    OverlayOrder overlay_order = {0};
    uint64_t random = 41;
    unsigned equal = 0;
    for (unsigned round = 0; round < test_rounds(10000); round++) {
        uint32_t entry = test_below(&random, overlay->header.entries);
        Text path = path_build(&paths[0], overlay, entry);
        PathPlace place;
        REQUIRE_OK(path_locate(base, path, &place, &error));
        uint32_t reach = round % 2 ? 2 : 200;
        uint32_t near = (place.entry + test_below(&random, 2 * reach + 1) - reach) % base->header.entries;
        int expected = path_compare(path, path_build(&paths[1], base, near), scratch);
        int order = 0;
        REQUIRE(overlay_order_compare(&overlay_order, overlay, entry, base, near, &order));
        assert_int_equal((order > 0) - (order < 0), (expected > 0) - (expected < 0));
        equal += !order;
    }
    assert_true(equal > 100);
    for (int side = 0; side < 2; side++) {
        path_free(&paths[side]);
        buffer_free(&scratch[side]);
    }
    snapshot_close(overlay);
    snapshot_close(base);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(overlays_order_as_paths_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
