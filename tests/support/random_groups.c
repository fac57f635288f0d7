#include "tests/support/random_groups.h"

#include "tests/support/random_tree.h"
#include "tests/support/testing.h"

GroupRequest random_groups_request(uint64_t *random) {
    static const int64_t bounds[] = {-70000, 0, 2, 200, 1000000, MODEL_NOW - 100000, MODEL_NOW, MODEL_NOW + 990};
    static const GroupAxis axes[] = {
        {AXIS_EXTENSION},
        {AXIS_TYPE},
        {AXIS_VALUE, COLUMN_USER},
        {AXIS_VALUE, COLUMN_GROUP},
        {AXIS_CLASS, COLUMN_SIZE, .bounds = {0, 5}},
        {AXIS_CLASS, COLUMN_MODIFIED, .bounds = {1, 8}},
        {AXIS_CLASS, COLUMN_ACCESSED, .bounds = {4, 8}},
        {AXIS_FOLDER, .depth = MAX_DEPTH},
        {AXIS_FOLDER, .depth = 0},
        {AXIS_FOLDER, .depth = 1},
        {AXIS_FOLDER, .depth = 3},
    };
    static const uint32_t limits[] = {0, 1, 5, 200, UINT32_MAX, UINT32_MAX};
    GroupShape shape = {.axis_count = test_below(random, GROUP_MAX_KEYS + 1), .bound_count = COUNT_OF(bounds)};
    shape.usage = test_below(random, 2);
    shape.order = test_below(random, GROUP_BY_LABEL);
    shape.limit = limits[test_below(random, COUNT_OF(limits))];
    for (uint32_t i = 0, used = 0; i < shape.axis_count;) {
        uint32_t axis = test_below(random, COUNT_OF(axes));
        if (!(used >> axis & 1))
            shape.axes[i++] = axes[axis];
        used |= 1U << axis;
    }
    return (GroupRequest){shape, bounds};
}

int random_groups_compare_keys(const void *left, const void *right) {
    const int64_t *a = ((const Group *)left)->keys;
    const int64_t *b = ((const Group *)right)->keys;
    for (size_t i = 0; i < GROUP_MAX_KEYS; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}
