// The functions behind the table of actions.
#pragma once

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
void perform_next_view(Browser *browser, int unused);
void perform_show_view(Browser *browser, int index);

// perform_files.c
void perform_accept(Browser *browser, int unused);
void perform_launch(Browser *browser, int program);
void perform_copy(Browser *browser, int unused);
void perform_mark(Browser *browser, int direction);
void perform_unmark_all(Browser *browser, int unused);

// perform_browser.c
void perform_edit(Browser *browser, int edit);
void perform_left(Browser *browser, int unused);
void perform_right(Browser *browser, int unused);
void perform_history(Browser *browser, int direction);
void perform_refresh(Browser *browser, int unused);
void perform_toggle_preview(Browser *browser, int unused);
void perform_help(Browser *browser, int unused);
void perform_redraw(Browser *browser, int unused);
void perform_suspend(Browser *browser, int unused);
void perform_cancel(Browser *browser, int unused);
void perform_quit(Browser *browser, int unused);
