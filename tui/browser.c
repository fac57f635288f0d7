// One thread reads keys and draws, and waits for nothing but poll(). All else runs as tasks, which wake it. It has a
// timeout only while something is awaited, so an idle browser never runs.
#include "tui/browser.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "search/remote/peers.h"
#include "tui/draw.h"
#include "tui/input.h"
#include "tui/perform.h"
#include "tui/rechecking.h"

void browser_say(Browser *browser, Role role, const char *format, ...) {
    browser->message.size = 0;
    browser->message_role = role;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&browser->message, format, arguments);
    va_end(arguments);
}

void browser_complain(Browser *browser, Status status, const Error *error) {
    if (status != STATUS_OK)
        browser_say(browser, ROLE_ERROR, "%s", error->message);
}

bool browser_is_new(const Browser *browser) {
    return browser->results.snapshots && view_is_empty(browser->results.snapshots);
}

void browser_follow_prompt(Browser *browser) {
    Error error;
    browser_complain(browser, results_set_text(&browser->results, buffer_string(&browser->editor.text), &error),
                     &error);
}

void browser_arrange(Browser *browser) {
    Box screen = canvas_screen();
    PreviewChoice choice = browser->preview_choice;
    bool with_preview = choice == PREVIEW_IF_WIDE ? screen.width >= LAYOUT_WIDE : choice == PREVIEW_SHOWN;
    bool has_files = !browser_is_new(browser) && !browser->results.scope.view->shows_groups;
    int query_width = canvas_width(&browser->canvas, buffer_string(&browser->editor.text));
    browser->layout = layout_screen(screen, with_preview && has_files, query_width, browser->results.scope.view);
    results_set_height(&browser->results, (size_t)browser->layout.list.height);
}

static void follow_server(Browser *browser) {
    const Results *results = &browser->results;
    const char *engine = results->page ? results->page->summary.engine : NULL;
    if (browser->checked_list != results->first_request || browser->checked_engine != engine)
        snapshots_recheck_server(browser->snapshots);
    browser->checked_list = results->first_request;
    browser->checked_engine = engine;
}

static Status collect_snapshots(Browser *browser, Error *error) {
    Results *results = &browser->results;
    follow_server(browser);
    SnapshotsNews news;
    TRY(snapshots_update(browser->snapshots, results_settled(results), &news, error));
    if (news.changed) {
        results_set_snapshots(results, snapshots_view(browser->snapshots));
        results_repeat(results, REPEAT_IF_CHEAP);
        if (browser->marks.count)
            TRY(rechecking_start(browser->tasks, results->snapshots, &browser->marks, &browser->work[WORK_RECHECKING],
                                 error));
    }
    browser_complain(browser, freshness_update(browser, &news, error), error);
    bool on_gpu = results->page && results->page->summary.on_gpu;
    browser->gpu_in_question |= on_gpu;
    if (news.moved || (news.warmed && browser->gpu_in_question && !on_gpu)) {
        browser->gpu_in_question = false;
        results_repeat(results, REPEAT_IF_CHEAP);
    }
    if (news.notice[0])
        browser_say(browser, ROLE_WARNING, "%s", news.notice);
    return STATUS_OK;
}

static Status collect_rechecking(Browser *browser, Task **task, Error *ending) {
    TRY(ending->status);
    return rechecking_apply(*task, &browser->marks, ending);
}

// Only damage ends the browser. Any other failure is a message.
static Status collect_work(Browser *browser, Error *error) {
    static Status (*const collectors[WORK_COUNT])(Browser *, Task **, Error *) = {
        [WORK_OPENING] = perform_collect_opening,     [WORK_MOVING] = perform_collect_moving,
        [WORK_FOLLOWING] = perform_collect_following, [WORK_COMPLETING] = perform_collect_completing,
        [WORK_COPYING] = perform_collect_copying,     [WORK_RECHECKING] = collect_rechecking,
        [WORK_REFRESHING] = freshness_collect,
    };
    for (Work work = 0; work < WORK_COUNT; work++) {
        if (!task_ended(browser->work[work], error))
            continue;
        Status status = collectors[work](browser, &browser->work[work], error);
        task_drop(&browser->work[work]);
        if (status == STATUS_DAMAGED && work != WORK_REFRESHING)
            return status;
        browser_complain(browser, status, error);
    }
    return STATUS_OK;
}

static Status update(Browser *browser, Error *error) {
    tasks_acknowledge(browser->tasks);
    TRY(collect_work(browser, error));
    browser_complain(browser, launch_collect(&browser->launcher, error), error);
    // Pages come first, since the GPU waits for the first one. New snapshots and inputs then make more work.
    TRY(results_update(&browser->results, error));
    TRY(collect_snapshots(browser, error));
    do {
        browser_arrange(browser);
        TRY(results_update(&browser->results, error));
        perform_collect_gathered(browser);
    } while (input_perform(browser) && !browser->ending);
    return previewer_update(&browser->previewer, &browser->results, browser->layout.preview, error);
}

// For poll().
static int time_to_wait(const Browser *browser) {
    double now = clock_ms();
    double slow_at = results_settled(&browser->results) ? 0 : browser->results.asked_at + SLOW_LIST_MS;
    double deadlines[] = {slow_at > browser->drawn_at ? slow_at : 0, previewer_deadline(&browser->previewer),
                          input_deadline(browser)};
    int wait = -1;
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        int left = deadlines[i] > now ? (int)(deadlines[i] - now) + 1 : 0;
        if (deadlines[i] > 0 && (wait < 0 || left < wait))
            wait = left;
    }
    return wait;
}

static Status wait_for_event(Browser *browser, Error *error) {
    enum { KEYBOARD, SIGNALS, TASKS, STORE };
    struct pollfd fds[STORE + SNAPSHOTS_FDS] = {
        [KEYBOARD] = {.fd = terminal_fd(browser->terminal), .events = POLLIN},
        [SIGNALS] = {.fd = terminal_signal_fd(browser->terminal), .events = POLLIN},
        [TASKS] = {.fd = tasks_fd(browser->tasks), .events = POLLIN},
    };
    snapshots_prepare_poll(browser->snapshots, fds + STORE);
    if (poll(fds, COUNT_OF(fds), time_to_wait(browser)) < 0)
        return errno == EINTR ? STATUS_OK : error_system(error, errno, "cannot wait for input");
    snapshots_handle_poll(browser->snapshots, fds + STORE);
    if (fds[KEYBOARD].revents && ((fds[KEYBOARD].revents & ~POLLIN) || terminal_is_lost(browser->terminal)))
        browser->outcome->signal = SIGHUP;
    else if (fds[KEYBOARD].revents)
        input_read(browser);
    return STATUS_OK;
}

static Status loop(Browser *browser, Error *error) {
    while (!browser->outcome->signal && !(browser->outcome->signal = terminal_take_signals(browser->terminal))) {
        TRY(update(browser, error));
        if (browser->ending)
            return buffer_status(&browser->outcome->picked, error);
        if (terminal_is_lent(browser->terminal))
            continue;
        browser->drawn_at = clock_ms();
        draw_frame(browser);
        TRY(wait_for_event(browser, error));
    }
    return STATUS_OK;
}

static Status prepare(Browser *browser, Error *error) {
    const BrowserOptions *options = browser->options;
    TRY(keymap_build(&browser->keymap, options->config, error));
    TRY(theme_configure(&browser->theme, options->config, error));
    TRY(ls_colors_open(getenv("LS_COLORS"), &browser->name_colors, error));
    if (!editor_insert(&browser->editor, text_of(options->query)))
        return error_set(error, STATUS_BAD_INPUT, "a query holds at most %d bytes", QUERY_MAX_SIZE);
    // What the user types next is a new word.
    if (options->query[0] && options->query[strlen(options->query) - 1] != ' ')
        editor_insert(&browser->editor, text_of(" "));
    TRY(results_set_text(&browser->results, buffer_string(&browser->editor.text), error));
    if (options->previewer && options->previewer[0])
        TRY(launch_split(options->previewer, &browser->previewer.command, error));
    if (file_append_home(&browser->home, error) != STATUS_OK)
        browser->home.size = 0;
    if (options->history)
        prompt_history_load(&browser->history);
    browser->results.scope = (Scope){.view = &view_files,
                                     .order = options->order,
                                     .toggles = options->match_path ? TOGGLE_MATCH_PATH : 0,
                                     .grouping = options->grouping,
                                     .uses_visits = options->history,
                                     .config = options->config,
                                     .store = options->searcher.store,
                                     .for_hosts = options->peers && peers_are_hosts(options->peers)};
    for (size_t i = 0; i < LIST_VIEW_COUNT && options->view; i++)
        if (strcasecmp(options->view, list_views[i]->title) == 0)
            browser->results.scope.view = list_views[i];
    browser->preview_choice = options->preview;
    browser->gpu_in_question = true;
    browser->launcher.commands[PROGRAM_OPENER] = options->opener;
    browser->launcher.commands[PROGRAM_EDITOR] = options->editor;
    browser->launcher.commands[PROGRAM_PAGER] = options->pager;
    return STATUS_OK;
}

static Status start(Browser *browser, Error *error) {
    TRY(prepare(browser, error));
    tzset();
    TRY(terminal_open(browser->options->mouse, &browser->terminal, error));
    browser->canvas.colors = ls_colors_wanted() ? terminal_colors(browser->terminal) : 0;
    theme_complete(&browser->theme, browser->canvas.colors);
    TRY(tasks_open(&browser->tasks, error));
    TRY(snapshots_open(browser->tasks, &browser->options->searcher, browser->options->peers, &browser->snapshots,
                       error));
    browser->results.tasks = browser->tasks;
    browser->results.searcher = snapshots_searcher(browser->snapshots);
    browser->results.store = browser->options->searcher.store;
    browser->results.asked_at = clock_ms();
    return STATUS_OK;
}

static void finish(Browser *browser) {
    for (Work work = 0; work < WORK_COUNT; work++)
        task_drop(&browser->work[work]);
    while (browser->trashed_count)
        task_drop(&browser->trashed[--browser->trashed_count]);
    previewer_free(&browser->previewer);
    results_free(&browser->results);
    snapshots_stop(browser->snapshots);
    browser->outcome->threads_remain = !tasks_close(browser->tasks);
    copies_remove(&browser->copies);
    terminal_close(browser->terminal);
    if (browser->outcome->threads_remain)
        return;
    while (browser->trail_count)
        place_free(&browser->trail[--browser->trail_count]);
    free(browser->trail);
    free(browser->inputs);
    snapshots_close(browser->snapshots);
    marks_free(&browser->marks);
    marks_free(&browser->chosen);
    free((void *)browser->trashed);
    question_free(&browser->question);
    freshness_free(&browser->freshness);
    launch_free(&browser->launcher);
    prompt_history_free(&browser->history);
    editor_free(&browser->editor);
    keymap_free(&browser->keymap);
    ls_colors_close(browser->name_colors);
    canvas_free(&browser->canvas);
    buffer_free(&browser->home);
    buffer_free(&browser->message);
    free(browser);
}

Status browser_run(const BrowserOptions *options, BrowserOutcome *outcome, Error *error) {
    Browser *browser = calloc(1, sizeof *browser);
    if (!browser)
        return error_no_memory(error);
    browser->options = options;
    browser->outcome = outcome;
    Status status = start(browser, error);
    if (status == STATUS_OK)
        status = loop(browser, error);
    finish(browser);
    return status;
}

Status browser_append_keys(Buffer *out, const Config *config, Error *error) {
    Keymap keymap = {0};
    Status status = keymap_build(&keymap, config, error);
    buffer_append_string(out, "[keys]\n");
    for (size_t i = 0; status == STATUS_OK && i < keymap.count; i++) {
        const KeyBinding *binding = &keymap.bindings[i];
        buffer_printf(out, "%s = %s\n", key_spell(binding->key).text, binding->action ? binding->action->name : "none");
    }
    keymap_free(&keymap);
    return status;
}
