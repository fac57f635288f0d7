// The functions behind the table of actions. Each perform_collect_* takes the ended task that an action started, with
// its ending in the error.
#pragma once

#include "base/quote.h"
#include "tui/state.h"

enum { MOVE_ROW = 1, MOVE_PAGE, MOVE_ALL }; // negated for upwards
enum { SORT_TO_NEXT = -1, SORT_REVERSED = -2, SORT_AS_USUAL = -3 };

// perform_list.c
void perform_move(Browser *browser, int distance);
void perform_scroll_preview(Browser *browser, int direction);
void perform_step_in(Browser *browser, int unused);
void perform_back(Browser *browser, int unused);
void perform_parent(Browser *browser, int unused);
void perform_sort(Browser *browser, int field);
void perform_toggle(Browser *browser, int toggle);
void perform_next_view(Browser *browser, int direction);
void perform_show_view(Browser *browser, int index);
void perform_follow(Browser *browser, bool opens);
Status perform_collect_following(Browser *browser, Task **task, Error *ending);

// Lists `text` in `scope`, and remembers the way back. Takes over `anchor`. A NULL `text` says that memory ran out.
void perform_go_to(Browser *browser, const Scope *scope, const char *text, Anchor anchor);

// perform_groups.c
void perform_next_grouping(Browser *browser, int unused);
void perform_sort_groups(Browser *browser, int field);

// Confines the list to the group under the cursor, which there must be: to its files, or to groups of those.
void perform_narrow(Browser *browser, bool lists_files);

// perform_files.c
void perform_accept(Browser *browser, int unused);
void perform_launch(Browser *browser, int program);
void perform_copy(Browser *browser, int unused);
void perform_command(Browser *browser, int number);
Status perform_collect_opening(Browser *browser, Task **task, Error *ending);
Status perform_collect_copying(Browser *browser, Task **task, Error *ending);

// perform_marks.c
void perform_mark(Browser *browser, int direction);
void perform_unmark_all(Browser *browser, int unused);
void perform_mark_many(Browser *browser, int gathering);
void perform_collect_gathered(Browser *browser);

// Makes the marked rows, or else the one under the cursor, the browser's `chosen`. False if there is none.
bool perform_choose(Browser *browser);

// Chooses, and goes on with `then`. If a mark is out of sight, it first shows them all and asks.
void perform_with_chosen(Browser *browser, const char *verb, void (*then)(Browser *, int), int argument);

// For a message: the name of one row, or the number of several.
Quoted perform_name_rows(const Row *rows, size_t count);

// perform_moves.c
void perform_trash(Browser *browser, int unused);
void perform_undo_trash(Browser *browser, int unused);
void perform_rename(Browser *browser, int unused);
Status perform_collect_moving(Browser *browser, Task **task, Error *ending);

// perform_browser.c
void perform_edit(Browser *browser, int edit);
void perform_left(Browser *browser, int unused);
void perform_right(Browser *browser, int unused);
void perform_history(Browser *browser, int direction);
void perform_refresh(Browser *browser, int unused);
void perform_setup(Browser *browser, int unused);
void perform_complete(Browser *browser, int unused);
Status perform_collect_completing(Browser *browser, Task **task, Error *ending);
void perform_toggle_preview(Browser *browser, int unused);
void perform_help(Browser *browser, int unused);
void perform_redraw(Browser *browser, int unused);
void perform_suspend(Browser *browser, int unused);
void perform_cancel(Browser *browser, int unused);
void perform_quit(Browser *browser, int unused);
