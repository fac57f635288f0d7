#include "tests/reference/words.h"

#include "tests/support/random_patterns.h"
#include "tests/support/testing.h"

const char *words_piece(uint64_t *random) {
    static const char *const plain[] = {"a",
                                        "b",
                                        "e",
                                        "s",
                                        "K",
                                        "lib",
                                        "LIB",
                                        "ssl",
                                        "read",
                                        "file",
                                        "config",
                                        "Cafe",
                                        "strasse",
                                        "img",
                                        "python",
                                        "archive",
                                        "0",
                                        "1",
                                        "01",
                                        "2",
                                        "10",
                                        "007",
                                        "18446744073709551617",
                                        "_",
                                        "-",
                                        " ",
                                        ".",
                                        "(1)",
                                        "[",
                                        "@",
                                        "`",
                                        "\n",
                                        "\"",
                                        "*"};
    static const char *const others[] = {"é",
                                         "e\xcc\x81",
                                         "É",
                                         "Café",
                                         "ß",
                                         "Straße",
                                         "ſ",
                                         "\xe2\x84\xaa",
                                         "İ",
                                         "ı",
                                         "ов",
                                         "ОВ",
                                         "日本",
                                         "한",
                                         "\xe1\x84\x92\xe1\x85\xa1",
                                         "ΐ",
                                         "ς",
                                         "😀",
                                         "Łódź",
                                         "Ærø",
                                         "Đà",
                                         "’",
                                         "–",
                                         "ＬＩＢ",
                                         "／",
                                         "ｶﾞ",
                                         "が",
                                         "か",
                                         "נִסָּ",
                                         "أَح",
                                         "कि",
                                         "\xe2\x80\x8b",
                                         "\xcc\x81",
                                         "\xe9",
                                         "\xff",
                                         "\xc3",
                                         "\xf0\x9f"};
    return test_below(random, 12) ? plain[test_below(random, COUNT_OF(plain))]
                                  : others[test_below(random, COUNT_OF(others))];
}

const char *words_extension(uint64_t *random) {
    static const char *const extensions[] = {"c",      "h",  "C",   "so",  "so.1", "so.10", "2", "txt", "html",
                                             "tar.gz", "gz", "JPG", "jpg", "mp3",  "mp10",  "é", "ОВ"};
    return extensions[test_below(random, COUNT_OF(extensions))];
}

void words_append_name(Buffer *out, uint64_t *random) {
    if (test_below(random, 4) == 0) {
        random_name(out, random);
        return;
    }
    size_t start = out->size;
    // A few names are longer than any vector, tile or word of the matchers.
    for (uint32_t pieces = test_below(random, 100) ? 1 + test_below(random, 4) : 20 + test_below(random, 150); pieces;
         pieces--)
        buffer_append_string(out, words_piece(random));
    if (test_below(random, 2))
        buffer_printf(out, ".%s", words_extension(random));
    if (strspn(buffer_string(out) + start, ".") == out->size - start)
        buffer_append_byte(out, 'x');
}
