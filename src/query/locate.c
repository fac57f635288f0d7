#include "query/locate.h"

#include "base/quote.h"
#include "base/text.h"
#include "pattern/glob.h"
#include "query/leaves.h"
#include "query/query.h"

// Appends the pattern without its escapes. False if it has a wildcard.
static bool unescape(Buffer *out, const char *pattern) {
    for (; *pattern; pattern++) {
        if (strchr("*?[", *pattern))
            return false;
        pattern += pattern[0] == '\\' && pattern[1];
        buffer_append_byte(out, *pattern);
    }
    return true;
}

static Status add_plain(Draft *draft, const char *pattern, const LocateOptions *options, DraftNode *node,
                        Error *error) {
    unsigned flags = options->ignore_case ? 0 : LEAF_HAS_CASE;
    Buffer text = {0};
    Buffer glob = {0};
    if (!unescape(&text, pattern)) {
        buffer_append_string(&glob, pattern);
    } else if (options->ignore_case && text_is_ascii(buffer_text(&text))) {
        flags = LEAF_LIKE_LOCATE;
        for (size_t i = 0; i < text.size; i++)
            text.data[i] = (char)ascii_fold((uint8_t)text.data[i]);
    } else if (options->ignore_case) {
        buffer_append_byte(&glob, '*');
        glob_append_escaped(&glob, buffer_text(&text));
        buffer_append_byte(&glob, '*');
    }
    Status status = STATUS_OK;
    Text fault;
    if (text.failed || glob.failed)
        status = error_no_memory(error);
    else if (glob.size)
        status =
            leaves_glob(draft, buffer_text(&glob), !options->on_name, flags | LEAF_LIKE_LOCATE, node, &fault, error);
    else
        *node = leaves_literal(draft, buffer_text(&text), !options->on_name, flags);
    buffer_free(&text);
    buffer_free(&glob);
    return status;
}

static Status add_regex(Draft *draft, const char *pattern, const LocateOptions *options, DraftNode *node,
                        Error *error) {
    Buffer regex = {0};
    Text fault;
    Status status = locate_translate_regex(&regex, pattern, options, error);
    if (status == STATUS_OK)
        status = leaves_regex(draft, buffer_text(&regex), !options->on_name, options->ignore_case ? 0 : LEAF_HAS_CASE,
                              node, &fault, error);
    buffer_free(&regex);
    return status;
}

static Status add_pattern(Draft *draft, const char *pattern, const LocateOptions *options, DraftNode *node,
                          Error *error) {
    if (strlen(pattern) > QUERY_MAX_SIZE)
        return error_set(error, STATUS_BAD_INPUT, "a pattern is longer than 4,096 bytes");
    Status status = (options->syntax == LOCATE_PLAIN ? add_plain : add_regex)(draft, pattern, options, node, error);
    if (status == STATUS_BAD_INPUT)
        return error_set(error, status, "%s: %s", quoted(pattern).text, error->message);
    return status;
}

Status locate_compile(const char *const *patterns, size_t count, const LocateOptions *options, Plan **plan,
                      Error *error) {
    if (count > QUERY_MAX_TERMS)
        return error_set(error, STATUS_BAD_INPUT, "there are more than %d patterns", QUERY_MAX_TERMS);
    Draft draft = {0};
    DraftNode all = NODE_TRUE;
    Status status = STATUS_OK;
    for (; draft.term < count && status == STATUS_OK; draft.term++) {
        DraftNode node = NODE_TRUE;
        status = add_pattern(&draft, patterns[draft.term], options, &node, error);
        all = draft_and(&draft, all, node);
    }
    if (status == STATUS_OK)
        status = draft_finish(&draft, all, NULL, plan, error);
    draft_free(&draft);
    return status;
}
