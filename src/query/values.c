#include "query/values.h"

#include "base/quote.h"
#include "base/utf8.h"
#include "query/term.h"

Text value_number(Text text) {
    size_t size = 0;
    while (size < text.size && (ascii_is_digit((uint8_t)text.data[size]) || text.data[size] == '.'))
        size++;
    return (Text){text.data, size};
}

bool value_scale(Text number, uint64_t unit, Extent *extent) {
    const char *dot = memchr(number.data, '.', number.size);
    size_t whole_size = dot ? (size_t)(dot - number.data) : number.size;
    if (!number.size || whole_size + 1 == number.size)
        return false;
    uint64_t whole = 0;
    for (size_t i = 0; i < whole_size; i++)
        if (__builtin_mul_overflow(whole, 10, &whole) || __builtin_add_overflow(whole, number.data[i] - '0', &whole))
            return false;
    // Long multiplication from the last digit keeps a fraction of any length exact.
    uint64_t carry = 0;
    bool inexact = false;
    for (size_t i = number.size - 1; i > whole_size; i--) {
        if (number.data[i] == '.')
            return false;
        carry += (uint64_t)(number.data[i] - '0') * unit;
        inexact |= carry % 10 != 0;
        carry /= 10;
    }
    if (__builtin_mul_overflow(whole, unit, &whole) || whole >= (uint64_t)INT64_MAX - carry)
        return false;
    *extent = (Extent){(int64_t)(whole + carry + inexact), (int64_t)(whole + carry)};
    return true;
}

// 0 if it is none.
static uint64_t size_unit(Text text) {
    static const char letters[] = "kmgtp";
    if (!text.size || term_is_word(text, "b"))
        return 1;
    const char *letter = memchr(letters, ascii_fold((uint8_t)text.data[0]), sizeof letters - 1);
    Text rest = {text.data + 1, text.size - 1};
    if (!letter || (rest.size && !term_is_word(rest, "b") && !term_is_word(rest, "ib")))
        return 0;
    return UINT64_C(1) << 10 * (letter - letters + 1);
}

Status value_read_size(Text text, int64_t now, Extent *extent, Error *error) {
    (void)now;
    Text number = value_number(text);
    uint64_t unit = size_unit((Text){text.data + number.size, text.size - number.size});
    if (unit && value_scale(number, unit, extent))
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT,
                     "%s is not a size; write a number, with K, M, G or T if you like, such as 1.5G (below 2^63 bytes)",
                     quoted_text(text).text);
}

Status value_read_amount(Text text, int64_t now, Extent *extent, Error *error) {
    if (value_read_size(text, now, extent, error) == STATUS_OK)
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT, "%s is not a number below 2^63; try 1000 or 10K", quoted_text(text).text);
}

Status value_read_count(Text text, int64_t now, Extent *extent, Error *error) {
    (void)now;
    if (value_number(text).size == text.size && !memchr(text.data, '.', text.size) && value_scale(text, 1, extent))
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT, "%s is not a whole number below 2^63", quoted_text(text).text);
}

Status query_parse_size(const char *text, uint64_t *bytes, Error *error) {
    Extent extent = {0};
    TRY(value_read_size(text_of(text), 0, &extent, error));
    *bytes = (uint64_t)extent.last;
    return STATUS_OK;
}

// ORs the masks of the letters at `*at` that are among `letters`, and moves past them.
static int64_t read_letters(Text text, size_t *at, const char *letters, const int64_t *masks) {
    int64_t bits = 0;
    for (const char *letter; *at < text.size && (letter = strchr(letters, text.data[*at])); ++*at)
        bits |= masks[letter - letters];
    return bits;
}

static bool read_clauses(Text text, int64_t *bits) {
    static const int64_t people[] = {04700, 02070, 01007, 07777};
    static const int64_t rights[] = {0444, 0222, 0111, 06000, 01000};
    for (size_t at = 0;; at++) {
        int64_t who = read_letters(text, &at, "ugoa", people);
        if (at == text.size || (text.data[at] != '=' && text.data[at] != '+'))
            return false;
        who = who ? who : 07777;
        if (text.data[at++] == '=')
            *bits &= ~who;
        *bits |= who & read_letters(text, &at, "rwxst", rights);
        if (at == text.size || text.data[at] != ',')
            return at == text.size;
    }
}

Status value_read_permissions(Text text, int64_t *bits, Error *error) {
    *bits = 0;
    size_t at = 0;
    for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '7' && *bits <= 0777; at++)
        *bits = *bits * 8 + (text.data[at] - '0');
    if (at ? at == text.size : read_clauses(text, bits))
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT, "%s is not a set of permissions; write octal digits such as 644, or u+x",
                     quoted_text(text).text);
}
