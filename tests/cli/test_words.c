// The man pages and the completions name every field of the query language, its fixed values, and every sort key.
#include <ctype.h>

#include "base/file.h"
#include "query/fields.h"
#include "tests/support/testing.h"

static void require_word(const char *file, const char *text, const char *word, const char *suffix) {
    size_t size = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++) {
        bool after_font = at - text >= 3 && strncmp(at - 3, "\\f", 2) == 0;
        bool starts = at == text || after_font || !isalpha((unsigned char)at[-1]);
        if (starts && (*suffix ? strncmp(at + size, suffix, strlen(suffix)) == 0 : !isalpha((unsigned char)at[size])))
            return;
    }
    test_fail(file, 0, word, "is not named");
}

static void check_file(const char *file, bool has_fields, bool has_sort_keys) {
    Error error;
    Buffer contents = {0};
    REQUIRE_OK(file_read(file, &contents, &error));
    const char *text = buffer_string(&contents);
    const QueryField *field = NULL;
    for (size_t i = 0; has_fields && (field = query_field(i)); i++) {
        require_word(file, text, field->name, ":");
        if (field->alias)
            require_word(file, text, field->alias, "");
        for (size_t value = 0; field->value && field->value(value); value++)
            require_word(file, text, field->value(value), "");
    }
    for (SortField key = 0; has_sort_keys && key < SORT_FIELD_COUNT; key++)
        if (query_sort_name(key))
            require_word(file, text, query_sort_name(key), "");
    buffer_free(&contents);
}

static void man_pages(void **state) {
    (void)state;
    check_file(SOURCE_FOLDER "/man/warpfind-query.7", true, false);
    check_file(SOURCE_FOLDER "/man/warpfind.1", false, true);
}

static void completions(void **state) {
    (void)state;
    check_file(SOURCE_FOLDER "/packaging/completions/warpfind.bash", true, true);
    check_file(SOURCE_FOLDER "/packaging/completions/_warpfind", true, true);
    check_file(SOURCE_FOLDER "/packaging/completions/warpfind.fish", true, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(man_pages), cmocka_unit_test(completions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
