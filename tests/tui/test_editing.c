// The prompt: names of keys, editing and history.
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "query/query.h"
#include "tests/support/testing.h"
#include "tui/editor.h"
#include "tui/key.h"
#include "tui/prompt_history.h"

static void key_names_are_read_and_written(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"ctrl-r", "Ctrl-R"},
        {"C-M-x", "Ctrl-Alt-X"},
        {"alt+A", "Alt-A"},
        {"Alt--", "Alt--"},
        {"f10", "F10"},
        {"Ctrl-I", "Tab"},
        {"shift-tab", "Shift-Tab"},
        {"Ctrl-Space", "Ctrl-Space"},
        {"ß", "ß"},
        {"S-pageup", "Shift-PgUp"},
        {"Ctrl-/", "Ctrl-_"},
        {"-", "-"},
        {"", NULL},
        {"Ctrl-", NULL},
        {"Ctrl-1", NULL},
        {"Shift-a", NULL},
        {"F13", NULL},
        {"ab", NULL},
        {"\xff", NULL},
        {"Ctrl-Enter", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Key key;
        assert_int_equal(key_parse(text_of(rows[i][0]), &key), rows[i][1] != NULL);
        if (rows[i][1])
            assert_string_equal(key_spell(key).text, rows[i][1]);
    }
}

// A line is written with | at the cursor.
static void edits_work_as_in_readline(void **state) {
    (void)state;
    static const struct {
        const char *before;
        size_t count;
        Edit edits[4];
        const char *after;
    } rows[] = {
        {"日本|", 1, {EDIT_DELETE_BACKWARD}, "日|"},
        {"ae\u0301|b", 1, {EDIT_BACKWARD}, "a|e\u0301b"},
        {"|e\u0301b", 1, {EDIT_DELETE}, "|b"},
        {"a\xe9\xe9|", 1, {EDIT_DELETE_BACKWARD}, "a\xe9|"},
        {"|", 4, {EDIT_BACKWARD, EDIT_DELETE, EDIT_TRANSPOSE, EDIT_KILL_WORD}, "|"},
        {"ext:jpg size:1M |", 1, {EDIT_KILL_TERM}, "ext:jpg |"},
        {"ext:jpg|", 1, {EDIT_KILL_BACKWARD_WORD}, "ext:|"},
        {"a| b.c", 1, {EDIT_KILL_WORD}, "a|.c"},
        {"a b c|", 2, {EDIT_BACKWARD_WORD, EDIT_BACKWARD_WORD}, "a |b c"},
        {"|ab cd", 2, {EDIT_FORWARD_WORD, EDIT_FORWARD}, "ab |cd"},
        {"a b c|", 4, {EDIT_KILL_TERM, EDIT_KILL_TERM, EDIT_START, EDIT_YANK}, "b c|a "},
        {"ab|cd", 3, {EDIT_KILL_TO_END, EDIT_KILL_TO_START, EDIT_YANK}, "abcd|"},
        {"ab|cd", 4, {EDIT_KILL_TO_END, EDIT_END, EDIT_KILL_TO_START, EDIT_YANK}, "ab|"},
        {"aß|", 1, {EDIT_TRANSPOSE}, "ßa|"},
        {"a|bc", 1, {EDIT_TRANSPOSE}, "ba|c"},
        {"ab|c", 3, {EDIT_KILL_TO_START, EDIT_DELETE, EDIT_UNDO}, "|c"},
        {"ab|c", 2, {EDIT_KILL_TO_START, EDIT_UNDO}, "ab|c"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Editor editor = {0};
        size_t cursor = strcspn(rows[i].before, "|");
        editor_insert(&editor, (Text){rows[i].before, cursor});
        editor_insert(&editor, text_of(rows[i].before + cursor + 1));
        editor_place(&editor, cursor);
        for (size_t step = 0; step < rows[i].count; step++)
            editor_apply(&editor, rows[i].edits[step]);
        char after[64];
        const char *text = buffer_string(&editor.text);
        snprintf(after, sizeof after, "%.*s|%s", (int)editor.cursor, text, text + editor.cursor);
        assert_string_equal(after, rows[i].after);
        editor_free(&editor);
    }
}

static void random_edits_stay_within_the_line(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", " ", "\u0301", "日", "\xe6", "\x97", "word.word "};
    uint64_t seed = 1;
    Editor editor = {0};
    for (int round = 0; round < 20000; round++) {
        if (test_below(&seed, 3))
            editor_apply(&editor, (Edit)test_below(&seed, EDIT_UNDO + 1));
        else
            editor_insert(&editor, text_of(pieces[test_below(&seed, COUNT_OF(pieces))]));
        REQUIRE(editor.cursor <= editor.text.size && editor.text.size <= QUERY_MAX_SIZE);
    }
    while (editor_insert(&editor, text_of("x")))
        continue;
    assert_int_equal(editor.text.size, QUERY_MAX_SIZE);
    editor_free(&editor);
}

static void history_keeps_the_newest_queries_once(void **state) {
    (void)state;
    char *folder = test_folder_create();
    setenv("XDG_STATE_HOME", folder, 1);
    PromptHistory history = {0};
    prompt_history_load(&history);
    for (int i = 0; i < 2 * PROMPT_HISTORY_MAX_QUERIES; i++) {
        char query[16];
        snprintf(query, sizeof query, "q%d", i);
        prompt_history_add(&history, query);
    }
    prompt_history_add(&history, "q998");
    prompt_history_add(&history, "  ");
    prompt_history_free(&history);

    prompt_history_load(&history);
    assert_string_equal(prompt_history_step(&history, "draft", true), "q998");
    assert_string_equal(prompt_history_step(&history, "q998", true), "q999");
    assert_string_equal(prompt_history_step(&history, "q999", true), "q997");
    Buffer file = {0};
    Error error;
    REQUIRE_OK(file_read(history.file, &file, &error));
    assert_int_equal(file.size, PROMPT_HISTORY_MAX_QUERIES * strlen("q500\n"));
    buffer_free(&file);
    prompt_history_free(&history);
    test_folder_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(key_names_are_read_and_written),
        cmocka_unit_test(edits_work_as_in_readline),
        cmocka_unit_test(random_edits_stay_within_the_line),
        cmocka_unit_test(history_keeps_the_newest_queries_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
