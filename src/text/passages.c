#include "text/passages.h"

#include <stdlib.h>

#include "content/line_scan.h"
#include "engine/text_matcher.h"

typedef struct {
    TextMatcher *matcher;
    TextMatch next;
} PassageTerm;

struct PassageFinder {
    size_t count;
    PassageTerm terms[];
};

Status passages_open(const Plan *plan, PassageFinder **finder, Error *error) {
    PassageFinder *made = *finder = calloc(1, sizeof *made + plan_leaf_count(plan) * sizeof(PassageTerm));
    if (!made)
        return error_no_memory(error);
    Status status = STATUS_OK;
    for (uint32_t i = 0; status == STATUS_OK && i < plan_leaf_count(plan); i++)
        if (leaf_reads_text(plan_leaf(plan, i)) && line_scan_is_affirmed(plan, i))
            status = text_matcher_open(plan, plan_leaf(plan, i), &made->terms[made->count++].matcher, error);
    if (status != STATUS_OK) {
        passages_close(made);
        *finder = NULL;
    }
    return status;
}

void passages_close(PassageFinder *finder) {
    for (size_t i = 0; finder && i < finder->count; i++)
        text_matcher_close(finder->terms[i].matcher);
    free(finder);
}

static uint32_t count_byte(Text text, size_t from, size_t end, char byte) {
    uint32_t count = 0;
    for (size_t at = from; at < end; at++)
        count += text.data[at] == byte;
    return count;
}

// The first match of any term from the line at `from` on.
static Status find_first(PassageFinder *finder, Text text, size_t from, TextMatch *first, Error *error) {
    *first = (TextMatch){0};
    for (PassageTerm *term = finder->terms; term < finder->terms + finder->count; term++) {
        if (from == 0 || (term->next.found && term->next.start < from))
            TRY(text_matcher_find(term->matcher, text, from, &term->next, error));
        if (term->next.found && (!first->found || term->next.start < first->start))
            *first = term->next;
    }
    return STATUS_OK;
}

// A long line is cut to the whole characters around the match.
static MatchingLine make_line(Text text, size_t start, size_t end, TextMatch match) {
    if (end - start > LINE_MAX_SIZE) {
        start = max_u64(start, match.start - min_u64(match.start, LINE_MAX_SIZE / 2));
        end = min_u64(end, start + LINE_MAX_SIZE);
        while (start < match.start && ((uint8_t)text.data[start] & 0xc0) == 0x80)
            start++;
        while (end > match.start && ((uint8_t)text.data[end] & 0xc0) == 0x80)
            end--;
    }
    return (MatchingLine){.text = {text.data + start, end - start},
                          .match_at = match.start - start,
                          .match_size = min_u64(match.end, end) - match.start,
                          .match_beyond = match.end - min_u64(match.end, end)};
}

Status passages_find(PassageFinder *finder, const Document *document, LineVisitor *visit, void *context, Error *error) {
    Text text = buffer_text(&document->text);
    uint64_t number = 1;
    uint32_t page = document->paged;
    for (size_t from = 0, counted = 0; from < text.size;) {
        TextMatch match;
        TRY(find_first(finder, text, from, &match, error));
        if (!match.found)
            break;
        const char *before = memrchr(text.data + from, '\n', match.start - from);
        const char *after = memchr(text.data + match.start, '\n', text.size - match.start);
        size_t start = before ? (size_t)(before - text.data) + 1 : from;
        size_t end = after ? (size_t)(after - text.data) : text.size;
        number += count_byte(text, counted, start, '\n');
        page += document->paged ? count_byte(text, counted, start, '\f') : 0;
        counted = start;
        MatchingLine line = make_line(text, start, end, match);
        line.number = number;
        line.page = page;
        if (!visit(context, &line))
            break;
        from = end + 1;
    }
    return STATUS_OK;
}
