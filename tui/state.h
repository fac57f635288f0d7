// What the browser's files share. Only the main thread touches it.
#pragma once

#include "config/ls_colors.h"
#include "tui/browser.h"
#include "tui/editor.h"
#include "tui/freshness.h"
#include "tui/keymap.h"
#include "tui/layout.h"
#include "tui/marks.h"
#include "tui/opening.h"
#include "tui/previewer.h"
#include "tui/prompt_history.h"
#include "tui/question.h"
#include "tui/snapshots.h"
#include "tui/theme.h"

// Where the user stepped away from.
typedef struct {
    char *text;
    Scope scope;
    Anchor anchor;
} Place;

// The tasks that actions start. One of each kind runs at a time.
typedef enum {
    WORK_OPENING,
    WORK_MOVING,
    WORK_FOLLOWING,
    WORK_COMPLETING,
    WORK_COPYING,
    WORK_RECHECKING,
    WORK_REFRESHING,
    WORK_COUNT,
} Work;

typedef struct Browser {
    const BrowserOptions *options;
    BrowserOutcome *outcome;
    bool ending;

    Terminal *terminal;
    Canvas canvas;
    Theme theme;
    LsColors *name_colors;
    Buffer home;
    Keymap keymap;
    Layout layout; // of the last frame
    double drawn_at;

    Tasks *tasks;
    Snapshots *snapshots;
    Results results;
    Previewer previewer;
    Task *work[WORK_COUNT];
    Freshness freshness;
    bool gpu_in_question; // whether warming may move the list to the GPU
    // The list after which the server was last looked for: its first request, and its engine.
    uint64_t checked_list;
    const char *checked_engine;

    Editor editor;
    PromptHistory history;
    int prompt_scroll; // columns
    Marks marks;
    Marks chosen; // what the last action on files was to work on
    Question question;
    Task **trashed; // the ended tasks that can be undone, oldest first
    size_t trashed_count;
    size_t trashed_capacity;
    Place *trail;
    size_t trail_count;
    size_t trail_capacity;
    Launcher launcher;
    Copies copies;
    PreviewChoice preview_choice;
    bool help_shown;
    int help_scroll;
    int help_keys_line; // where the keys start; 0 if they stand beside the queries
    Buffer message;     // shown until the next key
    Role message_role;
    uint64_t clicked_row;
    double clicked_at;

    // Inputs that wait for the list which they are meant for.
    Input *inputs;
    size_t input_count;
    size_t input_capacity;
    double waiting_since; // or 0
    double holding_until; // all inputs wait until then for an action that is about to change the prompt
} Browser;

// A list that takes this long is said to be on its way.
enum { SLOW_LIST_MS = 150 };

void browser_say(Browser *browser, Role role, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Shows the error as a message, unless `status` is STATUS_OK.
void browser_complain(Browser *browser, Status status, const Error *error);

// Whether the store is known to hold no snapshot.
bool browser_is_new(const Browser *browser);

// Passes the prompt's text on to the results.
void browser_follow_prompt(Browser *browser);

// Lays the screen out again, and tells the results how many rows it has.
void browser_arrange(Browser *browser);

// The prompt, or the line of a question.
static inline Editor *browser_line(Browser *browser) {
    return browser->question.then ? &browser->question.line : &browser->editor;
}

void place_free(Place *place);

static inline Style style_of(const Browser *browser, Role role) {
    return browser->theme.styles[role];
}
