// Each term's cursor runs ahead to its next match. The earliest is reported once no other term can still match before
// it, and once the window holds the end of its line, or as much of that line as is ever shown.
#include "content/line_scan.h"

enum { REACH = LINE_MAX_SIZE / 2 };

typedef struct {
    Matcher *matcher;
    Window *window;
    uint64_t counted;  // the position up to which lines are counted
    uint64_t number;   // of the line there
    uint64_t reported; // the number of the last line that was visited
    bool binary;
} LineScan;

// Going backwards, each step's operands follow it.
bool line_scan_is_affirmed(const Plan *plan, uint32_t leaf) {
    bool negated[PLAN_MAX_STACK + 2] = {false};
    size_t top = 1;
    for (uint32_t i = plan_step_count(plan); i-- && top;) {
        uint16_t step = plan_steps(plan)[i];
        if (step == STEP_NOT) {
            negated[top] = !negated[top];
        } else if (step == STEP_AND || step == STEP_OR) {
            negated[top + 1] = negated[top];
            top++;
        } else if (!negated[top--] && step == leaf) {
            return true;
        }
    }
    return false;
}

void line_scan_drop_negated(Matcher *matcher) {
    size_t kept = 0;
    for (size_t i = 0; i < matcher->term_count; i++) {
        if (line_scan_is_affirmed(matcher->plan, matcher->terms[i].leaf))
            matcher->terms[kept++] = matcher->terms[i];
        else
            pattern_close(matcher->terms[i].pattern);
    }
    matcher->term_count = kept;
}

static void count_lines_to(LineScan *scan, uint64_t position) {
    if (position <= scan->counted)
        return;
    const char *text = scan->window->text.data + (scan->counted - scan->window->start);
    const char *end = text + (position - scan->counted);
    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        scan->number++;
    scan->counted = position;
}

// The cursor that is furthest behind, or NULL if all have reached the end. Of equal ones, one with a match.
static const PatternCursor *earliest_cursor(const LineScan *scan) {
    const PatternCursor *earliest = NULL;
    for (size_t i = 0; i < scan->matcher->term_count; i++) {
        const PatternCursor *cursor = &scan->matcher->terms[i].cursor;
        if ((cursor->found || !scan->window->at_end) &&
            (!earliest || cursor->from < earliest->from || (cursor->from == earliest->from && cursor->found)))
            earliest = cursor;
    }
    return earliest;
}

// The line around a match, cut to LINE_MAX_SIZE. `end` is the offset of its newline, or that of the window's end.
static MatchingLine cut_line(const LineScan *scan, const PatternCursor *match, size_t end) {
    const char *text = scan->window->text.data;
    size_t at = match->from - scan->window->start;
    size_t low = at - min_u64(at, LINE_MAX_SIZE);
    const char *newline = memrchr(text + low, '\n', at - low);
    size_t first = newline ? (size_t)(newline - text) + 1 : low;
    if (end > at && end < scan->window->text.size && text[end - 1] == '\r')
        end--;
    if (end - first > LINE_MAX_SIZE) {
        first = max_u64(first, at - min_u64(at, REACH));
        end = min_u64(end, first + LINE_MAX_SIZE);
    }
    return (MatchingLine){.number = scan->number,
                          .text = {text + first, end - first},
                          .match_at = at - first,
                          .match_size = min_u64(match->end - match->from, end - at),
                          .binary = scan->binary || memchr(text + first, 0, end - first)};
}

// Moves the cursors that are behind `position` up to it, and all that then have no match on to their next.
static Status advance_cursors(LineScan *scan, uint64_t position, bool slid, Text name, Error *error) {
    for (size_t i = 0; i < scan->matcher->term_count; i++) {
        MatcherTerm *term = &scan->matcher->terms[i];
        bool behind = term->cursor.from < position;
        if (behind)
            term->cursor = (PatternCursor){.from = position};
        if (behind || (slid && !term->cursor.found))
            TRY(pattern_find(term->pattern, scan->window, &term->cursor, name, error));
    }
    return STATUS_OK;
}

// Visits the lines that the window has settled. `*more` is false once there is no need to read on.
static Status visit_settled(LineScan *scan, Text name, LineVisitor *visit, void *context, bool *more, Error *error) {
    const Window *window = scan->window;
    *more = !window->at_end;
    for (const PatternCursor *match; (match = earliest_cursor(scan)) && match->found;) {
        size_t at = match->from - window->start;
        const char *newline = memchr(window->text.data + at, '\n', window->text.size - at);
        size_t end = newline ? (size_t)(newline - window->text.data) : window->text.size;
        if (!newline && !window->at_end && end - at <= LINE_MAX_SIZE)
            break;
        count_lines_to(scan, match->from);
        MatchingLine line = cut_line(scan, match, end);
        if ((scan->number != scan->reported && !visit(context, &line)) || (!newline && window->at_end)) {
            *more = false;
            break;
        }
        scan->reported = scan->number;
        TRY(advance_cursors(scan, window->start + end + (newline != NULL), false, name, error));
    }
    return STATUS_OK;
}

Status line_scan(Matcher *matcher, ContentSource *source, Text name, LineVisitor *visit, void *context, Error *error) {
    Window *window = &matcher->window;
    for (size_t i = 0; i < matcher->term_count; i++)
        matcher->terms[i].cursor = (PatternCursor){0};
    TRY(window_open(window, source, error));
    LineScan scan = {matcher, window, .number = 1, .binary = memchr(window->text.data, 0, window->text.size) != NULL};
    for (bool more;;) {
        TRY(advance_cursors(&scan, 0, true, name, error));
        TRY(visit_settled(&scan, name, visit, context, &more, error));
        if (!more)
            return STATUS_OK;
        uint64_t keep = window_end(window);
        for (size_t i = 0; i < matcher->term_count; i++)
            keep = min_u64(keep, pattern_keep(matcher->terms[i].pattern, &matcher->terms[i].cursor));
        keep -= min_u64(keep, LINE_MAX_SIZE);
        count_lines_to(&scan, keep);
        TRY(window_slide(window, keep, error));
    }
}
