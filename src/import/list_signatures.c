#include "import/list_signatures.h"

#include <regex.h>

#include "import/list_paths.h"

enum { SAMPLE_LINES = 50 };

#define MAGIC(bytes)                                                                                                   \
    { bytes, sizeof(bytes) - 1 }

#define JSON_ADVICE "is JSON; write the list as CSV, or as one path a line"

#define MODE "[-dlpsbch][-rwxsStT]{9}"

// The first lines that are not empty.
typedef struct {
    Text lines[SAMPLE_LINES];
    size_t count;
} LineSample;

// A pattern that cannot be compiled, for want of memory, matches nothing.
static size_t count_matches(const LineSample *sample, const char *pattern) {
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        char start[1024] = {0};
        memcpy(start, sample->lines[i].data, min_u64(sample->lines[i].size, sizeof start - 1));
        count += regexec(&regex, start, 0, NULL, 0) == 0;
    }
    regfree(&regex);
    return count;
}

static bool matches(const char *pattern, Text text) {
    return count_matches(&(LineSample){{text}, 1}, pattern) > 0;
}

Status list_signatures_read_magic(const ListInput *input, ListForm *form, Error *error) {
    static const struct {
        Text magic;
        const char *advice;
    } others[] = {
        {MAGIC("\0\0\0\0\0\0\0\4"), "looks like dwalk's output; if it is, add --format dwalk"},
        {MAGIC("\277ncduEX1"), "is ncdu's binary export; convert it with `ncdu -f FILE -o FILE.json`"},
        {MAGIC("PAR1"), "is a Parquet file; export it as CSV"},
        {MAGIC("SQLite format 3"), "is a database; export it as CSV"},
        {MAGIC("PK\3\4"), "is a zip archive or a workbook; unpack it, or save it as CSV"},
        {MAGIC("\xd0\xcf\x11\xe0"), "is a workbook; save it as CSV"},
        {MAGIC("\0plocate"), "is a database; pipe `plocate -0 -d FILE /` instead"},
        {MAGIC("\0mlocate"), "is a database; pipe `locate -0 -d FILE /` instead"},
        {MAGIC("\177ELF"), "is a program, not a list of files"},
        {MAGIC("%PDF-"), "is a PDF, not a list of files"},
        {MAGIC("{\""), "is JSON; write the list with --csv, or pipe it through `jq -r .path`"},
        {MAGIC("[{"), JSON_ADVICE},
        {MAGIC("[\n "), JSON_ADVICE},
        {MAGIC("[\r\n "), JSON_ADVICE},
        {MAGIC("{\n "), JSON_ADVICE},
        {MAGIC("{\r\n "), JSON_ADVICE},
    };
    Text head = list_input_head(input);
    if (matches("^\\[[[:space:]]*1[[:space:]]*,[[:space:]]*[0-9]+[[:space:]]*,[[:space:]]*\\{", head))
        *form = LIST_NCDU;
    else if (matches("^\\{[[:space:]]*\"sourceBucket\"", head))
        *form = LIST_S3;
    for (size_t i = 0; i < COUNT_OF(others) && *form == LIST_AUTO; i++)
        if (head.size >= others[i].magic.size && text_equal((Text){head.data, others[i].magic.size}, others[i].magic))
            return error_set(error, STATUS_BAD_INPUT, "%s %s", input->options->name, others[i].advice);
    return STATUS_OK;
}

// A listing has titles and totals among its rows, so a quarter of the lines is enough where names are never like them.
static const char *name_listing(const ListInput *input, const LineSample *sample) {
    static const struct {
        const char *pattern;
        size_t least_quarters;
        const char *advice;
    } listings[] = {
        {"^( *[0-9]+ +){0,2}" MODE "[.+@]? +[^ ]+ +[^ ]", 1,
         "a long listing, as from ls -l or tar -tv; list the paths alone, or use find -printf and --columns"},
        {"^[0-9]+ +[0-9]+ +[0-9]+ (.* )?-- (/|%2F)", 1, "a list from a GPFS policy; add --format gpfs"},
        {"^(\xe2\x94\x82|\xc2\xa0|[| ])*(\xe2\x94\x9c\xe2\x94\x80|\xe2\x94\x94\xe2\x94\x80|[|`]-- |[+\\]---)", 1,
         "a drawing, as from tree; list the paths alone, as tree -fi does"},
        {"^[0-9]{2,4}[-/.][0-9]{2}[-/.][0-9]{2,4} +[0-9]+:[0-9:]+( [AP]M)? +(<DIR>|[0-9.,]+) ", 1,
         "a long listing, as from dir; list the paths alone, as dir /s /b does"},
        {"^[-d][-ar][-rh][-hs][-s][-l]? +[0-9]+[-/.][0-9]", 1, "PowerShell's table; write it with Export-Csv"},
        {"^ *[0-9]+ +[-0-9]{8,10} [0-9]{2}:[0-9]{2}  ", 1, "a listing from unzip -l; list the paths with unzip -Z1"},
        {"^[0-9a-f]{32,128} [ *]", 3, "a list of checksums; add --columns -,path"},
        {"^ *[0-9][0-9.]*[KMGT]?[ \t]+(.*[ \t])?\\.?/", 2, "a table with no header; name its --columns"},
    };
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        if (sample->count &&
            4 * count_matches(sample, listings[i].pattern) >= listings[i].least_quarters * sample->count)
            return listings[i].advice;
    if (matches("^(\\.:\r?\n|[^\n]+:\r?\n(total [0-9]|([^\n/]+\n)*\r?\n[^\n]+:\r?\n))", list_input_head(input)))
        return "a listing by folders, as from ls -R; list whole paths, as find does";
    return NULL;
}

// Whether the lines, but for a header, have a cell beside another that is a number, a date or an absolute path.
static bool is_table(const LineSample *sample) {
    size_t rows = count_matches(sample, "[,;\t]\"?([0-9]+\"?([,;\t]|\r?$)|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}([ "
                                        "T\",;\t]|\r?$)|/|[A-Za-z]:\\\\)|^\"?[0-9]+\"?([;\t]|,[^ 0-9])");
    bool has_header = sample->count > 1 && matches("^[^/\\.]+[,;\t][^/\\.]+$", sample->lines[0]);
    return rows + has_header > 1 && rows + 1 >= sample->count;
}

Status list_signatures_check_lines(ListInput *input, Error *error) {
    ListInput head = list_input_preview(input);
    LineSample sample = {0};
    Error too_long;
    for (Text line; sample.count < SAMPLE_LINES && list_input_next(&head, &line, &too_long) == STATUS_OK && line.data;)
        if (encoding_trimmed(line).size)
            sample.lines[sample.count++] = line;
    input->line = 1;
    const char *listing = name_listing(input, &sample);
    if (listing)
        return error_set(error, STATUS_BAD_INPUT, "%s looks like %s. If each line is one path, add --format lines",
                         input->options->name, listing);
    if (!is_table(&sample))
        return STATUS_OK;
    // Names may hold commas, so a list that starts with a path may be what it seems.
    Text first = sample.lines[0];
    if (list_is_absolute(first) && !memchr(first.data, '\t', first.size)) {
        list_warn(input, GUESS_HEADER,
                  "each line is taken as one path; if this is a table, give it a header such as path,size");
        return STATUS_OK;
    }
    return list_error(input, error,
                      "this looks like a table, but none of its headings is known; give it a header such as path,size, "
                      "name its --columns, or add --format lines if each line is one path");
}
