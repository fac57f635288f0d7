#include "tui/input.h"

#include "base/clock.h"
#include "tui/draw.h"
#include "tui/perform.h"

enum {
    WAITING_MS = 5000, // a key that acted later than this would surprise
    DOUBLE_CLICK_MS = 400,
    WHEEL_ROWS = 3,
    HOLDING_MS = 1000,
    SCROLL_FAR = 10000000,
};

void input_read(Browser *browser) {
    Input input;
    while (terminal_read(browser->terminal, &input))
        if (ARRAY_RESERVE(browser->inputs, browser->input_capacity, browser->input_count + 1))
            browser->inputs[browser->input_count++] = input;
}

static const Action *action_of(const Browser *browser, const Input *input) {
    return input->kind == INPUT_KEY ? keymap_action(&browser->keymap, input->key) : NULL;
}

bool input_is_way_out(const Action *action) {
    return action && (action->perform == perform_quit || action->perform == perform_cancel);
}

void input_hold(Browser *browser) {
    browser->holding_until = clock_ms() + HOLDING_MS;
}

static bool is_holding(const Browser *browser) {
    bool is_pending = browser->work[WORK_FOLLOWING] || browser->work[WORK_COMPLETING];
    return is_pending && clock_ms() < browser->holding_until;
}

static Needs needs_of(const Browser *browser, const Input *input) {
    const Action *action = action_of(browser, input);
    if (browser->help_shown || browser->question.then)
        return NEEDS_NOTHING;
    if (!action)
        return input->kind == INPUT_KEY || input->kind == INPUT_PASTED ? NEEDS_NOTHING : NEEDS_COUNT;
    bool only_edits = action->perform == perform_right && browser->editor.cursor < browser->editor.text.size;
    return only_edits ? NEEDS_NOTHING : action->needs;
}

static bool must_wait(const Browser *browser, const Input *input) {
    Needs needs = needs_of(browser, input);
    if (input_is_way_out(action_of(browser, input)))
        return false;
    if (is_holding(browser) || browser->results.gathering)
        return true;
    if (needs == NEEDS_COUNT)
        return !results_counted(&browser->results);
    bool is_busy = browser->work[WORK_OPENING] || browser->work[WORK_MOVING];
    return needs == NEEDS_ROW && (is_busy || !results_settled(&browser->results));
}

// Under a bad query the list is that of an earlier one, so its rows are not what the user asked for. Where there is
// nothing to mark, Tab is free to complete.
static void perform_on_row(Browser *browser, const Action *action) {
    bool is_sound = browser->results.problem.status == STATUS_OK || browser_is_new(browser);
    if (action->perform == perform_mark && (!is_sound || !results_row(&browser->results)))
        perform_complete(browser, 0);
    else if (is_sound)
        action->perform(browser, action->argument);
    else
        browser_say(browser, ROLE_WARNING, "Nothing was done, since the query has an error");
}

static void type(Browser *browser, Key key) {
    Buffer text = {0};
    text_append_character(&text, key);
    if (!editor_insert(browser_line(browser), buffer_text(&text)))
        browser_say(browser, ROLE_WARNING, "A query holds at most %d bytes", QUERY_MAX_SIZE);
    buffer_free(&text);
}

static void click_header(Browser *browser, const Input *input) {
    const Page *page = browser->results.page;
    Box cells[CELL_COUNT];
    layout_columns(browser->layout.header, page, cells);
    for (Cell cell = 0; cell < CELL_COUNT; cell++)
        if (box_holds(cells[cell], input->x, input->y) && layout_sort_field(page, cell) != SORT_FIELD_COUNT)
            perform_sort(browser, (int)layout_sort_field(page, cell));
}

static void click_row(Browser *browser, const Input *input) {
    Results *results = &browser->results;
    uint64_t position = results->page->offset + (uint64_t)(input->y - browser->layout.list.y);
    if (position >= results->page->offset + page_count(results->page))
        return;
    results_move(results, (int64_t)(position - results->cursor), 0);
    bool is_double = position == browser->clicked_row && clock_ms() < browser->clicked_at + DOUBLE_CLICK_MS;
    browser->clicked_row = position;
    browser->clicked_at = is_double || input->kind == INPUT_RIGHT_CLICK ? 0 : clock_ms();
    if (input->kind == INPUT_RIGHT_CLICK)
        perform_mark(browser, 0);
    else if (is_double)
        perform_on_row(browser, action_named("accept"));
}

static void click_scrollbar(Browser *browser, const Input *input) {
    Results *results = &browser->results;
    Box bar = browser->layout.scrollbar;
    uint64_t last_top = results->page->summary.rows - page_count(results->page);
    uint64_t top = last_top * (uint64_t)(input->y - bar.y) / max_u64((uint64_t)bar.height - 1, 1);
    results_move(results, 0, (int64_t)(top - results->top));
}

static void click(Browser *browser, const Input *input) {
    const Layout *layout = &browser->layout;
    for (int i = 0; i < LIST_VIEW_COUNT; i++)
        if (box_holds(layout->tabs[i], input->x, input->y))
            perform_show_view(browser, i);
    if (box_holds(layout->prompt, input->x, input->y))
        editor_place(&browser->editor, draw_prompt_offset(browser, input->x));
    if (!browser->results.page)
        return;
    if (box_holds(layout->header, input->x, input->y))
        click_header(browser, input);
    else if (box_holds(layout->list, input->x, input->y))
        click_row(browser, input);
    else if (box_holds(layout->scrollbar, input->x, input->y))
        click_scrollbar(browser, input);
}

static int wheel_direction(const Input *input) {
    return (input->kind == INPUT_WHEEL_DOWN) - (input->kind == INPUT_WHEEL_UP);
}

bool input_scroll(const Browser *browser, const Input *input, const Action *action, int *scroll) {
    int rows = WHEEL_ROWS * wheel_direction(input);
    if (action && action->perform == perform_move) {
        const int distances[] = {[MOVE_ROW] = 1, [MOVE_PAGE] = browser->layout.body.height, [MOVE_ALL] = SCROLL_FAR};
        rows = action->argument < 0 ? -distances[-action->argument] : distances[action->argument];
    }
    *scroll = *scroll + rows < 0 ? 0 : (int)min_u64(*scroll + rows, SCROLL_FAR);
    return rows != 0;
}

// Scrolls or closes the help. False if the input goes on to have its usual effect.
static bool perform_in_help(Browser *browser, const Input *input, const Action *action) {
    if (input_scroll(browser, input, action, &browser->help_scroll))
        return true;
    if (action && action->perform == perform_mark) {
        browser->help_scroll = browser->help_scroll < browser->help_keys_line ? browser->help_keys_line : 0;
        return true;
    }
    if (action && (action->perform == perform_suspend || action->perform == perform_redraw))
        return false;
    browser->help_shown = false;
    return action || (input->kind != INPUT_KEY && input->kind != INPUT_PASTED);
}

static void perform(Browser *browser, const Input *input) {
    const Action *action = action_of(browser, input);
    browser->message.size = 0;
    task_drop(&browser->work[WORK_COMPLETING]);
    if (!action || action->perform != perform_cancel)
        task_drop(&browser->work[WORK_FOLLOWING]);
    if (browser->help_shown && perform_in_help(browser, input, action))
        return;
    if (browser->question.then && question_take(browser, input, action))
        return;
    if (needs_of(browser, input) == NEEDS_ROW)
        perform_on_row(browser, action);
    else if (action)
        action->perform(browser, action->argument);
    else if (input->kind == INPUT_CLICK || input->kind == INPUT_RIGHT_CLICK)
        click(browser, input);
    else if (wheel_direction(input) && box_holds(browser->layout.preview, input->x, input->y))
        perform_scroll_preview(browser, wheel_direction(input));
    else if (wheel_direction(input))
        results_move(&browser->results, 0, WHEEL_ROWS * wheel_direction(input));
    else if (key_is_text(input->key))
        type(browser, input->key);
    browser_follow_prompt(browser);
}

// Where to go on when the input at `blocked` must wait: at a later way out, or past all inputs once it is too late.
static size_t skip_waiting(Browser *browser, size_t blocked) {
    if (browser->waiting_since == 0)
        browser->waiting_since = clock_ms();
    size_t next = blocked;
    if (clock_ms() >= browser->waiting_since + WAITING_MS) {
        while (next < browser->input_count && must_wait(browser, &browser->inputs[next]))
            next++;
        return next;
    }
    while (next < browser->input_count && !input_is_way_out(action_of(browser, &browser->inputs[next])))
        next++;
    return next < browser->input_count ? next : blocked;
}

bool input_perform(Browser *browser) {
    size_t done = 0;
    while (done < browser->input_count && !browser->ending) {
        if (must_wait(browser, &browser->inputs[done])) {
            size_t next = skip_waiting(browser, done);
            if (next == done)
                break;
            done = next;
        } else {
            perform(browser, &browser->inputs[done++]);
        }
        browser->waiting_since = 0;
    }
    if (done) {
        browser->input_count -= done;
        memmove(browser->inputs, browser->inputs + done, browser->input_count * sizeof *browser->inputs);
    }
    return done > 0;
}

double input_deadline(const Browser *browser) {
    if (browser->input_count && is_holding(browser))
        return browser->holding_until;
    return browser->waiting_since > 0 ? browser->waiting_since + WAITING_MS : 0;
}
