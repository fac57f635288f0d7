#include "index-format/pager.h"
#include "tests/support/testing.h"

static void values_come_back_from_the_narrowest_codes(void **state) {
    (void)state;
    static const struct {
        int64_t values[3];
        unsigned width;
    } rows[] = {
        {{7, 7, 7}, 0},
        {{VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN}, 0},
        {{7, VALUE_UNKNOWN, 7}, 1},
        {{-5, 0, 250}, 1},
        {{-5, VALUE_UNKNOWN, 250}, 2},
        {{0, 1, 65535}, 2},
        {{0, 1, 65536}, 4},
        {{-1, 0, UINT32_MAX - 1}, 4},
        {{-1, 0, UINT32_MAX}, 8},
        {{INT64_MIN + 1, VALUE_UNKNOWN, INT64_MAX}, 8},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        Buffer codes = {0};
        ColumnBlock block = pack_block(rows[row].values, 3, false, &codes);
        assert_int_equal(block.width, rows[row].width);
        assert_int_equal(codes.size, rows[row].width * COLUMN_BLOCK);
        for (uint32_t i = 0; i < 3; i++) {
            int64_t value = rows[row].values[i];
            uint64_t code = column_code(codes.data, block.width, i);
            uint64_t first;
            uint64_t last;
            assert_int_equal(column_decode(&block, code), value);
            bool in_range = column_code_range(&block, 0, INT64_MAX, &first, &last) && code >= first && code <= last;
            assert_int_equal(in_range, value >= 0);
        }
        buffer_free(&codes);
    }
}

static void few_distinct_values_take_a_table(void **state) {
    (void)state;
    static const struct {
        uint32_t distinct;
        int64_t step;
        unsigned index_bits;
    } rows[] = {{2, 1, 1},  {3, 1, 2},     {4, 99999, 2},   {5, 300, 4},     {16, 1, 4},
                {17, 1, 0}, {17, 1000, 8}, {256, 99999, 8}, {257, 99999, 0}, {9, INT64_MAX / 9, 4}};
    uint64_t seed = 1;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        int64_t values[COLUMN_BLOCK];
        for (uint32_t i = 0; i < COLUMN_BLOCK; i++) {
            int64_t number =
                i < rows[row].distinct ? rows[row].distinct - 1 - i : test_below(&seed, rows[row].distinct);
            values[i] = row % 2 && number == 0 ? VALUE_UNKNOWN : number * rows[row].step - 7;
        }
        Buffer bytes = {0};
        ColumnBlock block = pack_block(values, COLUMN_BLOCK, true, &bytes);
        assert_int_equal(block.index_bits, rows[row].index_bits);
        assert_int_equal(bytes.size, column_block_size(&block));
        uint64_t first, last;
        REQUIRE(column_code_range(&block, -6, 3 * rows[row].step, &first, &last));
        bool any = block.index_bits && column_index_range(&block, bytes.data, &first, &last);
        for (uint32_t i = 0; i < COLUMN_BLOCK; i++) {
            assert_int_equal(column_decode(&block, column_block_code(&block, bytes.data, i)), values[i]);
            if (!block.index_bits)
                continue;
            uint32_t index = column_index_within(&block, (uint8_t)bytes.data[column_index_byte(&block, i)], i);
            assert_int_equal(any && index >= first && index <= last,
                             values[i] >= -6 && values[i] <= 3 * rows[row].step);
        }
        buffer_free(&bytes);
    }
}

static void name_offsets_pass_four_gibibytes(void **state) {
    (void)state;
    NameBlock block = {.offset = UINT64_C(0x2fffffff0)};
    assert_int_equal(name_offset(&block, 0xfffffff8), UINT64_C(0x2fffffff8));
    assert_int_equal(name_offset(&block, 0x10), UINT64_C(0x300000010));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_from_the_narrowest_codes),
        cmocka_unit_test(few_distinct_values_take_a_table),
        cmocka_unit_test(name_offsets_pass_four_gibibytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
