// The status line, and the footer below it.
#include <time.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/quote.h"
#include "search/remote/peers.h"
#include "store/root.h"
#include "tui/draw.h"
#include "tui/refreshing.h"

#define SEPARATOR " · "

enum { PROGRESS_BAR_WIDTH = 12 };

// The age of the oldest snapshot that a refresh would renew, or of the oldest of all if there is none.
static void append_age(Buffer *out, const StoreView *snapshots) {
    if (snapshots->peers) {
        buffer_printf(out, SEPARATOR "from %s", peers_title(snapshots));
        return;
    }
    int64_t oldest[2] = {INT64_MAX, INT64_MAX}; // online, offline
    for (const StoreRoot *root = snapshots->roots; root < snapshots->roots + snapshots->count; root++) {
        int64_t crawled = snapshots_crawled(root);
        oldest[root->offline] = crawled < oldest[root->offline] ? crawled : oldest[root->offline];
    }
    int64_t age;
    if (__builtin_sub_overflow((int64_t)time(NULL), oldest[oldest[0] == INT64_MAX], &age))
        return;
    if (age < 60)
        buffer_append_string(out, SEPARATOR "indexed just now");
    else
        buffer_printf(out, SEPARATOR "indexed %s ago", format_age(age).text);
}

static void append_offline(Buffer *out, const StoreView *snapshots) {
    const char *first = NULL;
    size_t count = 0;
    for (const StoreRoot *root = snapshots->roots; root < snapshots->roots + snapshots->count; root++)
        if (root->offline && root->snapshot->root && !count++)
            first = root->snapshot->root;
    if (count == 1) {
        buffer_append_string(out, SEPARATOR "offline: ");
        quote_append(out, text_of(first));
    } else if (count) {
        buffer_printf(out, SEPARATOR "%zu roots offline", count);
    }
}

// How the list differs from the plain answer to the prompt.
static void append_reading(Buffer *out, const Page *page) {
    static const char *const widenings[] = {
        [WORDS_IN_PATH] = "paths", [WORDS_ABBREVIATED] = "abbreviations", [WORDS_FUZZY] = "typos"};
    if (page->widened != WORDS_IN_NAME)
        buffer_printf(out, SEPARATOR "widened to %s", widenings[page->widened]);
    else if (page->toggles & TOGGLE_MATCH_PATH)
        buffer_append_string(out, SEPARATOR "in paths");
    if (page->toggles & TOGGLE_HIDE_CLUTTER)
        buffer_append_string(out, SEPARATOR "clutter hidden");
}

static void append_facts(Buffer *out, const Browser *browser) {
    const Results *results = &browser->results;
    const Page *page = results->page;
    append_reading(out, page);
    if (browser->marks.count)
        buffer_printf(out, SEPARATOR "%s marked, %s", format_count(browser->marks.count).text,
                      format_size(browser->marks.bytes).text);
    if (results->stopped && !page->summary.complete)
        buffer_append_string(out, SEPARATOR "cancelled");
    double taken = page->milliseconds;
    if (taken < 1000)
        buffer_printf(out, SEPARATOR "%.*f ms", taken < 10 ? 1 : 0, taken);
    else
        buffer_printf(out, SEPARATOR "%.1f s", taken / 1000);
    if (page->summary.engine)
        buffer_printf(out, SEPARATOR "%s", page->summary.engine);
    if (snapshots_are_live(browser->snapshots))
        buffer_append_string(out, snapshots_watcher_warns(browser->snapshots) ? SEPARATOR
                                      "live, but see warpfind status"
                                                                              : SEPARATOR "live");
    else
        append_age(out, results->snapshots);
    append_offline(out, results->snapshots);
}

static void draw_facts(Browser *browser) {
    const Results *results = &browser->results;
    Pen pen = canvas_pen(&browser->canvas, browser->layout.status, 0);
    pen.base = style_of(browser, ROLE_STATUS);
    pen_fill(&pen, (Style){0}, " ");
    if (!results->page) {
        pen_write(&pen, (Style){0}, " warpfind");
        return;
    }
    pen_printf(&pen, (Style){.attributes = STYLE_BOLD}, " %s", results->page->summary.headline);
    Buffer text = {0};
    append_facts(&text, browser);
    pen_write(&pen, (Style){0}, buffer_string(&text));
    text.size = 0;
    buffer_printf(&text, " row %s ", format_count(results_shown_cursor(results) + 1).text);
    if (page_count(results->page) && (int)text.size <= pen_room(&pen))
        pen_write_end(&pen, (Style){0}, buffer_string(&text));
    buffer_free(&text);
}

// Draws nothing unless all of it fits.
static void draw_hint(Browser *browser, Pen *pen, const char *action, const char *label) {
    KeyName key = keymap_hint(&browser->keymap, action);
    if (!key.text[0] || (int)(strlen(key.text) + strlen(label)) + 2 > pen_room(pen))
        return;
    pen_printf(pen, style_of(browser, ROLE_ACCENT), " %s", key.text);
    pen_printf(pen, style_of(browser, ROLE_MUTED), " %s", label);
    pen_take(pen, 1);
}

static void draw_question_hints(Browser *browser, Pen *pen) {
    static const char *const hints[] = {
        [ANSWER_Y] = " y goes ahead; any other key cancels",
        [ANSWER_Y_OR_ENTER] = " y or Enter goes ahead; any other key cancels",
        [ANSWER_LINE] = " Enter goes ahead; Tab completes a path; Esc cancels",
    };
    pen_write(pen, style_of(browser, ROLE_MUTED), hints[browser->question.kind]);
}

// Whether this looks like a first run: no query is remembered, and no watcher runs.
static bool offers_setup(const Browser *browser) {
    return browser->options->history && !browser->history.count && !browser->options->pick &&
           !browser->options->peers && !browser->freshness.has_set_up && !snapshots_are_live(browser->snapshots);
}

static void draw_usage_hints(Browser *browser, Pen *pen) {
    Grouping next = grouping_next(&browser->results.scope.grouping);
    Buffer label = {0};
    buffer_append_string(&label, "by ");
    grouping_append_name(&label, &next);
    draw_hint(browser, pen, "next-grouping", buffer_string(&label));
    buffer_free(&label);
    draw_hint(browser, pen, "accept", "files");
    draw_hint(browser, pen, "right", "look inside");
    draw_hint(browser, pen, "next-view", "view");
    draw_hint(browser, pen, "sort-next", "sort");
    draw_hint(browser, pen, "toggle-usage", browser->results.scope.toggles & TOGGLE_USAGE ? "sizes" : "disk space");
}

static void draw_hints(Browser *browser, Pen *pen) {
    static const char *const usual[][2] = {{"preview", "preview"}, {"next-view", "view"},  {"mark", "mark"},
                                           {"trash", "trash"},     {"edit", "edit"},       {"rename", "rename"},
                                           {"sort-next", "sort"},  {"refresh", "refresh"}, {"complete", "complete"},
                                           {"page", "page"},       {"copy", "copy"},       {"parent", "folder"}};
    static const char *const for_marks[][2] = {{"trash", "trash"},  {"rename", "move"}, {"unmark-all", "unmark"},
                                               {"mark-all", "all"}, {"edit", "edit"},   {"copy", "copy"},
                                               {"open", "open"}};
    if (browser->question.then) {
        draw_question_hints(browser, pen);
        return;
    }
    if (browser->help_shown) {
        draw_hint(browser, pen, "page-down", "more");
        if (browser->help_keys_line)
            draw_hint(browser, pen, "mark", browser->help_scroll < browser->help_keys_line ? "keys" : "queries");
        draw_hint(browser, pen, "quit", "close");
        return;
    }
    Pen last = pen_take_end(pen, (int)strlen(keymap_hint(&browser->keymap, "quit").text) + (int)strlen("  quit "));
    draw_hint(browser, &last, "quit", "quit");
    pen_take_end(pen, 1);
    draw_hint(browser, pen, "help", "help");
    if (browser->trail_count)
        draw_hint(browser, pen, browser->editor.text.size ? "back" : "left", "back");
    if (browser->options->pick && browser->results.scope.view != &view_usage)
        draw_hint(browser, pen, "accept", "choose");
    if (browser->results.scope.view == &view_usage) {
        draw_usage_hints(browser, pen);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(for_marks) && browser->marks.count; i++)
        draw_hint(browser, pen, for_marks[i][0], for_marks[i][1]);
    if (browser->marks.count)
        return;
    if (offers_setup(browser))
        draw_hint(browser, pen, "setup", "set up");
    if (browser->results.scope.view == &view_duplicates)
        draw_hint(browser, pen, "mark-copies", "mark copies");
    for (size_t i = 0; i < COUNT_OF(usual) && !browser_is_new(browser); i++)
        draw_hint(browser, pen, usual[i][0], usual[i][1]);
}

// A negative `done` has no bar.
static void draw_progress(Browser *browser, Pen *pen, const char *text, double done) {
    Pen hint = pen_take_end(pen, (int)strlen(keymap_hint(&browser->keymap, "cancel").text) + (int)strlen("  cancels "));
    draw_hint(browser, &hint, "cancel", "cancels");
    pen_take(pen, 1);
    if (done >= 0 && pen_room(pen) > PROGRESS_BAR_WIDTH + (int)strlen(text)) {
        draw_bar(browser, pen_take(pen, PROGRESS_BAR_WIDTH), done);
        pen_take(pen, 1);
    }
    pen_write(pen, style_of(browser, ROLE_BAR), text);
}

// False if there is nothing to say.
static bool draw_news(Browser *browser, Pen *pen) {
    const Results *results = &browser->results;
    Buffer text = {0};
    if (browser->question.then && !browser->message.size)
        return false;
    if (browser->message.size) {
        // The end of an error tends to hold its cause.
        Cut cut = browser->message_role == ROLE_ERROR ? CUT_MIDDLE : CUT_END;
        pen_take(pen, 1);
        pen_span(pen, &(Span){buffer_text(&browser->message), style_of(browser, browser->message_role), .cut = cut});
    } else if (browser->work[WORK_OPENING] || browser->work[WORK_FOLLOWING] || browser->work[WORK_MOVING]) {
        draw_progress(browser, pen, browser->work[WORK_MOVING] ? "Moving" : "Opening", -1);
    } else if (freshness_is_shown(browser) && browser->work[WORK_REFRESHING]) {
        refreshing_append_progress(&text, browser->work[WORK_REFRESHING]);
        draw_progress(browser, pen, buffer_string(&text), -1);
    } else if (!results_settled(results) && clock_ms() >= results->asked_at + SLOW_LIST_MS) {
        pen_write(pen, style_of(browser, ROLE_BAR), " Searching");
    } else if (results_working(results)) {
        draw_progress(browser, pen, results->page->summary.progress, results->page->summary.done);
    } else if (results->problem.status != STATUS_OK && !browser->layout.rule.height) {
        pen_printf(pen, style_of(browser, ROLE_WARNING), " %s", results->problem.message);
    } else {
        return false;
    }
    buffer_free(&text);
    return true;
}

void draw_status(Browser *browser) {
    // Without a footer, news takes the place of the status line.
    const Layout *layout = &browser->layout;
    Pen pen = canvas_pen(&browser->canvas, layout->footer.height ? layout->footer : layout->status, 0);
    bool has_news = draw_news(browser, &pen);
    if (layout->footer.height && !has_news)
        draw_hints(browser, &pen);
    if (layout->footer.height || !has_news)
        draw_facts(browser);
}
