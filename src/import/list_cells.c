#include "import/list_cells.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "import/list_fields.h"
#include "query/query.h"

#define DIGITS "0123456789"

// Whether `word` is among `words`, each of which ends in a bar.
static bool is_among(const char *word, const char *words) {
    size_t size = strlen(word);
    for (const char *end; (end = strchr(words, '|')); words = end + 1)
        if ((size_t)(end - words) == size && memcmp(words, word, size) == 0)
            return true;
    return false;
}

bool cell_is_unknown(const char *cell) {
    return !ascii_is_digit((uint8_t)*cell) && is_among(cell, "|-|?|n/a|#n/a|na|nan|null|none|unknown|");
}

static bool take_digits(const char **at, size_t count, int64_t *number) {
    for (; count; count--, ++*at)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, **at - '0', number))
            return false;
    return true;
}

static size_t group_mark_size(const char *at) {
    if (*at && strchr(",. '_", *at))
        return 1;
    if (strncmp(at, "\xc2\xa0", 2) == 0)
        return 2;
    return strncmp(at, "\xe2\x80\xaf", 3) == 0 || strncmp(at, "\xe2\x80\x99", 3) == 0 ? 3 : 0;
}

// 1.5e+3, whose digits before the point are in `*number` already.
static CellReading read_exponent(const char *at, int64_t *number) {
    size_t decimals = 0;
    if (*at == '.' || *at == ',') {
        decimals = strspn(++at, DIGITS);
        if (!take_digits(&at, decimals, number))
            return UNREAD;
    }
    if (*at++ != 'e')
        return UNREAD;
    at += *at == '+';
    size_t size = strspn(at, DIGITS);
    int64_t exponent = 0;
    if (size == 0 || size > 2 || at[size] || !take_digits(&at, size, &exponent))
        return UNREAD;
    exponent -= (int64_t)decimals;
    CellReading reading = exponent > 0 ? READ_ROUNDED : READ_EXACTLY;
    for (; exponent < 0 && *number % 10 == 0; exponent++)
        *number /= 10;
    for (; exponent > 0; exponent--)
        if (__builtin_mul_overflow(*number, 10, number))
            return UNREAD;
    return exponent == 0 ? reading : UNREAD;
}

// The number is whole, so a point or a comma before three digits can only group them.
CellReading cell_read_number(const char *cell, int64_t *number) {
    const char *at = cell;
    size_t leading = strspn(at, DIGITS);
    *number = 0;
    if (leading == 0 || !take_digits(&at, leading, number))
        return UNREAD;
    if (*at && strchr(at, 'e'))
        return read_exponent(at, number);
    char mark = *at;
    for (size_t size; *at == mark && leading <= 3 && (size = group_mark_size(at)) && strspn(at + size, DIGITS) == 3;) {
        at += size;
        if (!take_digits(&at, 3, number))
            return UNREAD;
    }
    if (*at == '.' || *at == ',')
        at += 1 + strspn(at + 1, "0");
    return *at ? UNREAD : READ_EXACTLY;
}

CellReading cell_read_size(const char *cell, int64_t *bytes) {
    CellReading reading = cell_read_number(cell, bytes);
    if (reading != UNREAD)
        return reading;
    size_t size = strcspn(cell, "bkmgt");
    const char *unit = cell + size;
    while (size && cell[size - 1] == ' ')
        size--;
    char text[CELL_MAX_SIZE + 1] = {0};
    memcpy(text, cell, size);
    if (is_among(unit, "b|byte|bytes|"))
        return cell_read_number(text, bytes);
    // With a unit, 1,234 may be a fraction or not.
    char *comma = strchr(text, ',');
    if (!*unit || (comma && strlen(comma) > 3))
        return UNREAD;
    if (comma)
        *comma = '.';
    memcpy(text + size, unit, strlen(unit) + 1);
    uint64_t parsed = 0;
    Error error;
    if (query_parse_size(text, &parsed, &error) != STATUS_OK || parsed > INT64_MAX)
        return UNREAD;
    *bytes = (int64_t)parsed;
    return READ_ROUNDED;
}

CellReading cell_read_flag(const char *cell, bool *flag) {
    *flag = is_among(cell, "true|1|yes|y|t|wahr|vrai|verdadero|");
    return *flag || is_among(cell, "false|0|no|n|f|falsch|faux|falso|") ? READ_EXACTLY : UNREAD;
}

static CellReading set_type(EntryFacts *facts, size_t type) {
    facts->value[COLUMN_FLAGS] = (facts->value[COLUMN_FLAGS] & ~(int64_t)ENTRY_TYPE_MASK) | (int64_t)type;
    return READ_EXACTLY;
}

CellReading cell_read_type(const char *cell, EntryFacts *facts) {
    static const char *const spellings[TYPE_COUNT] = {
        [TYPE_FILE] = "file|f|regular|regular empty file|",
        [TYPE_DIR] = "dir|d|directory|folder|file folder|",
        [TYPE_LINK] = "link|l|symlink|symbolic link|",
        [TYPE_FIFO] = "fifo|p|pipe|",
        [TYPE_SOCKET] = "socket|s|",
        [TYPE_BLOCK] = "block|b|block special file|",
        [TYPE_CHAR] = "char|c|character special file|",
    };
    for (size_t type = 0; type < TYPE_COUNT; type++)
        if (is_among(cell, spellings[type]))
            return set_type(facts, type);
    // File managers describe: "PDF File", "Text Document".
    const char *noun = strrchr(cell, ' ');
    return noun && is_among(noun + 1, "file|document|image|archive|") ? set_type(facts, TYPE_FILE) : UNREAD;
}

static CellReading read_symbolic_mode(const char *cell, EntryFacts *facts) {
    static const char types[] = "-dlpsbc";
    const char *type = strchr(types, cell[0]);
    int64_t mode = 0;
    for (int bit = 0; bit < 9; bit++) {
        char letter = cell[1 + bit];
        bool special = bit % 3 == 2 && (letter == "sst"[bit / 3] || letter == "SST"[bit / 3]);
        if (!special && letter != '-' && letter != "rwx"[bit % 3])
            return UNREAD;
        mode |= special ? 04000 >> bit / 3 : 0;
        mode |= letter >= 'a' ? 0400 >> bit : 0;
    }
    facts->value[COLUMN_MODE] = mode;
    return type ? set_type(facts, (size_t)(type - types)) : UNREAD;
}

CellReading cell_read_mode(const char *cell, EntryFacts *facts) {
    size_t size = strlen(cell);
    if (!ascii_is_digit((uint8_t)*cell) && size >= 10)
        return read_symbolic_mode(cell, facts);
    // PowerShell's Mode holds attributes.
    if (size >= 5 && strspn(cell, "darhsl-") == size)
        return *cell == 'd' ? set_type(facts, TYPE_DIR) : READ_EXACTLY;
    size_t digits = strspn(cell, "01234567");
    if (digits == 0 || digits > 7 || (cell[digits] && strcmp(cell + digits, ".0") != 0))
        return UNREAD;
    uint32_t mode = (uint32_t)strtoul(cell, NULL, 8);
    facts->value[COLUMN_MODE] = mode & 07777;
    return mode & S_IFMT ? set_type(facts, type_of_mode(mode)) : READ_EXACTLY;
}

// "Hidden, Directory" as PowerShell has it, or a letter for each attribute.
static bool names_folder(const char *cell) {
    bool letters = cell[strspn(cell, "rhsdalcoi- ")] == '\0';
    return letters ? strchr(cell, 'd') != NULL : strstr(cell, "directory") != NULL;
}

CellReading cell_read_attributes(const char *cell, EntryFacts *facts) {
    int64_t bits = 0;
    if (strncmp(cell, "0x", 2) == 0)
        bits = (int64_t)(strtoull(cell, NULL, 16) & WINDOWS_FOLDER);
    else if (!ascii_is_digit((uint8_t)*cell))
        bits = names_folder(cell) ? WINDOWS_FOLDER : 0;
    else if (cell_read_number(cell, &bits) == UNREAD)
        return UNREAD;
    return bits & WINDOWS_FOLDER ? set_type(facts, TYPE_DIR) : READ_EXACTLY;
}
