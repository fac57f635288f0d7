#include "base/quote.h"
#include "base/text.h"
#include "tests/support/testing.h"

static void keys_ignore_case_accents_and_form(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"README.md", "readme.md"},
        {"Café", "cafe"},
        {"Cafe\xcc\x81", "cafe"},
        {"Straße", "strasse"},
        {"İzmir", "izmir"},
        {"ışık", "isik"},
        {"IŞIK", "isik"},
        {"ΟΔΟΣ", "οδοσ"},
        {"ᾳ", "αι"},
        {"Ёж", "еж"},
        {"ﬁle", "file"},
        {"\xe1\x84\x92\xe1\x85\xa1", "하"},
        {"か\xe3\x82\x99", "が"},
        {"\xe0\xa5\x98", "\xe0\xa4\x95\xe0\xa4\xbc"},
        {"CAF\xe9.É", "caf\xe9.e"},
        {"\xed\xa0\x80", "\xed\xa0\x80"},
        {"\xc0\xaf", "\xc0\xaf"},
        {"\xcc\x81", ""},
        {"①", "1"},
        {"Łódź", "lodz"},
        {"ÆRØ Œuvre Þór Ðað", "aero oeuvre thor dad"},
        {"Đà Nẵng Ǿ", "da nang o"},
        {"ǣ Ĳ ǆ", "ae ij dz"},
        {"We’ve “a” «b» 1–2—3‑4", "we've \"a\" \"b\" 1-2-3-4"},
        {"ＵＳＢ　№…", "usb no..."},
        {"a\xc2\xa0z\xe2\x80\x8b\xc2\xad\xef\xb8\x8f", "a z"},
        {"ｶﾞｷﾟﾊﾟ", "ガキ\xe3\x82\x9aパ"},
        {"かがぱ", "かがぱ"},
        {"किताब कुत", "किताब कुत"},
        {"נִסָּיוֹן", "נסיון"},
        {"צה״ל בית־ספר", "צה\"ל בית-ספר"},
        {"أَحْمَد إلى آخر مـــؤ", "احمد الى اخر مو"},
        {"ﻻ ٱل", "لا ال"},
        {"a／b/℅/É", "a／b/c／o/e"},
    };
    Buffer key = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        key.size = 0;
        text_append_key(&key, text_of(rows[i][0]));
        assert_string_equal(buffer_string(&key), rows[i][1]);
    }
    buffer_free(&key);
}

static void every_key_is_its_own_key_and_no_longer_than_promised(void **state) {
    (void)state;
    Buffer text = {0};
    Buffer key = {0};
    Buffer again = {0};
    for (uint32_t character = 0x80; character < 0x20000; character += character == 0xd7ff ? 0x801 : 1) {
        text.size = key.size = again.size = 0;
        text_append_character(&text, character);
        text_append_key(&key, buffer_text(&text));
        text_append_key(&again, buffer_text(&key));
        assert_string_equal(buffer_string(&again), buffer_string(&key));
        assert_true(key.size <= TEXT_KEY_GROWTH * text.size);
        assert_null(strpbrk(buffer_string(&key), "/ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    }
    buffer_free(&text);
    buffer_free(&key);
    buffer_free(&again);
}

static void names_sort_by_key_with_numbers_by_value(void **state) {
    (void)state;
    static const char *const names[] = {"",
                                        ".a",
                                        "0",
                                        "00",
                                        "9",
                                        "10",
                                        "99999999999999999999998",
                                        "099999999999999999999999",
                                        "_",
                                        "A",
                                        "a",
                                        "á",
                                        "a.b",
                                        "A1",
                                        "a01",
                                        "a1",
                                        "a1b",
                                        "a2",
                                        "ab",
                                        "img2",
                                        "IMG10",
                                        "z",
                                        "я",
                                        "\xff"};
    Buffer keys[2] = {{0}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            int order =
                text_compare_names(text_keyed(text_of(names[i]), &keys[0]), text_keyed(text_of(names[j]), &keys[1]));
            assert_int_equal((order > 0) - (order < 0), compare_u64(i, j));
        }
    }
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
}

static void an_extension_follows_the_last_dot_but_a_leading_one(void **state) {
    (void)state;
    static const char *const rows[][2] = {{"a.tar.gz", "gz"}, {".bashrc", ""}, {"..a", "a"},
                                          {"a.", ""},         {"a", ""},       {"", ""}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_true(text_equal(text_extension(text_of(rows[i][0])), text_of(rows[i][1])));
}

static void unsafe_names_are_quoted(void **state) {
    (void)state;
    static const char *const rows[][4] = {
        {"plain/é", "plain/é", "'plain/é'", "'plain/é'"},
        {"a.txt", "a.txt", "a.txt", "'a.txt'"},
        {"it's", "it's", "'it'\\''s'", "$'it\\'s'"},
        {"a\n\\", "$'a\\n\\\\'", "'a\n\\'", "$'a\\n\\\\'"},
        {"\x1b"
         "7",
         "$'\\0337'",
         "'\x1b"
         "7'",
         "$'\\0337'"},
        {"\xe9\xc2\x9b", "$'\\351\\302\\233'", "'\xe9\xc2\x9b'", "$'\\351\\302\\233'"},
        {"", "", "''", "''"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Buffer shown = {0};
        Buffer word = {0};
        quote_append(&shown, text_of(rows[i][0]));
        quote_append_word(&word, text_of(rows[i][0]));
        assert_string_equal(buffer_string(&shown), rows[i][1]);
        assert_string_equal(buffer_string(&word), rows[i][2]);
        assert_string_equal(quoted(rows[i][0]).text, rows[i][3]);
        buffer_free(&shown);
        buffer_free(&word);
    }
    assert_true(quote_is_unsafe(0x202e));
}

static void a_long_name_in_a_message_keeps_both_ends(void **state) {
    (void)state;
    char name[5000];
    memset(name, '\x01', sizeof name);
    name[0] = 'a';
    name[sizeof name - 1] = 'z';
    Quoted result = quoted_text((Text){name, sizeof name});
    assert_memory_equal(result.text, "$'a\\001", 7);
    assert_non_null(strstr(result.text, "\\001...\\001"));
    assert_string_equal(result.text + strlen(result.text) - 6, "\\001z'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_ignore_case_accents_and_form),
        cmocka_unit_test(every_key_is_its_own_key_and_no_longer_than_promised),
        cmocka_unit_test(names_sort_by_key_with_numbers_by_value),
        cmocka_unit_test(an_extension_follows_the_last_dot_but_a_leading_one),
        cmocka_unit_test(unsafe_names_are_quoted),
        cmocka_unit_test(a_long_name_in_a_message_keeps_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
