#include "tui/action.h"

#include "tui/perform.h"

static const Action actions[] = {
    {"up", "Up", "previous row", TOPIC_LIST, NEEDS_COUNT, perform_move, -MOVE_ROW},
    {"down", "Down", "next row", TOPIC_LIST, NEEDS_COUNT, perform_move, MOVE_ROW},
    {"page-up", "PgUp", "previous page", TOPIC_LIST, NEEDS_COUNT, perform_move, -MOVE_PAGE},
    {"page-down", "PgDn", "next page", TOPIC_LIST, NEEDS_COUNT, perform_move, MOVE_PAGE},
    {"first", "Home Alt-<", "first row", TOPIC_LIST, NEEDS_COUNT, perform_move, -MOVE_ALL},
    {"last", "End Alt->", "last row", TOPIC_LIST, NEEDS_COUNT, perform_move, MOVE_ALL},
    {"right", "Right", "step in, or move right within the prompt", TOPIC_LIST, NEEDS_ROW, perform_right},
    {"left", "Left", "go back, or move left within the prompt", TOPIC_LIST, NEEDS_NOTHING, perform_left},
    {"step-in", "Alt-Right", "step into the folder or archive", TOPIC_LIST, NEEDS_ROW, perform_step_in},
    {"back", "Alt-Left", "go back to where you stepped from", TOPIC_LIST, NEEDS_NOTHING, perform_back},
    {"parent", "Alt-Up", "go to the folder above", TOPIC_LIST, NEEDS_ROW, perform_parent},

    {"accept", "Enter Ctrl-J", "step in or open; with --pick, choose", TOPIC_FILES, NEEDS_ROW, perform_accept},
    {"open", "Ctrl-O", "open with xdg-open", TOPIC_FILES, NEEDS_ROW, perform_launch, PROGRAM_OPENER},
    {"page", "F3 Alt-v", "show in $PAGER", TOPIC_FILES, NEEDS_ROW, perform_launch, PROGRAM_PAGER},
    {"edit", "F4 Alt-e", "edit in $VISUAL or $EDITOR", TOPIC_FILES, NEEDS_ROW, perform_launch, PROGRAM_EDITOR},
    {"copy", "Alt-c", "copy the path to the clipboard", TOPIC_FILES, NEEDS_ROW, perform_copy},
    {"mark", "Tab Insert", "mark or unmark, and move down", TOPIC_FILES, NEEDS_ROW, perform_mark, 1},
    {"mark-up", "Shift-Tab", "mark or unmark, and move up", TOPIC_FILES, NEEDS_ROW, perform_mark, -1},
    {"unmark-all", "Alt-u", "unmark all", TOPIC_FILES, NEEDS_NOTHING, perform_unmark_all},
    {"mark-all", "Alt-a", "mark all rows of the list", TOPIC_FILES, NEEDS_ROW, perform_mark_many, GATHER_ALL},
    {"mark-copies", "Alt-x", "mark duplicates, but not their originals", TOPIC_FILES, NEEDS_ROW, perform_mark_many,
     GATHER_COPIES},
    {"trash", "Alt-t Alt-Delete", "move to the trash", TOPIC_FILES, NEEDS_ROW, perform_trash},
    {"undo-trash", "Alt-z", "bring back what was last trashed", TOPIC_FILES, NEEDS_ROW, perform_undo_trash},
    {"rename", "Alt-m", "rename, or move to another folder", TOPIC_FILES, NEEDS_ROW, perform_rename},

    {"sort-next", "F6 Ctrl-S", "sort by the next column", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_TO_NEXT},
    {"sort-reverse", "F7 Alt-r", "reverse the order", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_REVERSED},
    {"sort-name", "Alt-1", "sort by name; again to reverse", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_NAME},
    {"sort-path", "Alt-2", "by folder", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_PATH},
    {"sort-size", "Alt-3", "by size", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_SIZE},
    {"sort-modified", "Alt-4", "by time of modification", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_MODIFIED},
    {"sort-ext", "Alt-5", "by extension", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_EXTENSION},
    {"sort-changed", "Alt-6", "by time of status change", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_CHANGED},
    {"sort-created", "Alt-7", "by time of creation", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_CREATED},
    {"sort-best", "Alt-8", "the likeliest file first", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_BEST},
    {"sort-default", "Alt-0", "in the usual order", TOPIC_ORDER, NEEDS_COUNT, perform_sort, SORT_AS_USUAL},

    {"toggle-clutter", "Alt-h", "hide or show hidden and ignored files", TOPIC_BROWSER, NEEDS_NOTHING, perform_toggle,
     TOGGLE_HIDE_CLUTTER},
    {"toggle-match-path", "Alt-/", "match words in whole paths, or in names", TOPIC_BROWSER, NEEDS_NOTHING,
     perform_toggle, TOGGLE_MATCH_PATH},
    {"toggle-usage", "Alt-s", "show and sort by the space on disk", TOPIC_BROWSER, NEEDS_NOTHING, perform_toggle,
     TOGGLE_USAGE},
    {"help", "F1 Alt-?", "show or hide this help", TOPIC_BROWSER, NEEDS_NOTHING, perform_help},
    {"preview", "F2 Alt-p", "show or hide the preview", TOPIC_BROWSER, NEEDS_NOTHING, perform_toggle_preview},
    {"preview-up", "Shift-Up", "scroll the preview up", TOPIC_BROWSER, NEEDS_NOTHING, perform_scroll_preview, -1},
    {"preview-down", "Shift-Down", "scroll the preview down", TOPIC_BROWSER, NEEDS_NOTHING, perform_scroll_preview, 1},
    {"refresh", "F5 Ctrl-R", "rebuild the snapshots in the background", TOPIC_BROWSER, NEEDS_NOTHING, perform_refresh},
    {"setup", "F9", "index the home folder and keep it current", TOPIC_BROWSER, NEEDS_COUNT, perform_setup},
    {"next-view", "F8 Alt-n", "next view: files, changes, duplicates, usage", TOPIC_BROWSER, NEEDS_NOTHING,
     perform_next_view, 1},
    {"previous-view", "Shift-F8 Alt-N", "previous view", TOPIC_BROWSER, NEEDS_NOTHING, perform_next_view, -1},
    {"next-grouping", "Alt-g", "show usage; again to group by the next key", TOPIC_BROWSER, NEEDS_NOTHING,
     perform_next_grouping},
    {"redraw", "Ctrl-L", "draw the screen again", TOPIC_BROWSER, NEEDS_NOTHING, perform_redraw},
    {"suspend", "Ctrl-Z", "suspend", TOPIC_BROWSER, NEEDS_NOTHING, perform_suspend},
    {"cancel", "Ctrl-C Ctrl-G", "cancel what runs, else quit", TOPIC_BROWSER, NEEDS_NOTHING, perform_cancel},
    {"quit", "Esc F10 Ctrl-Q", "quit", TOPIC_BROWSER, NEEDS_NOTHING, perform_quit},

    {"complete", "Ctrl-Space Alt-.", "complete a field, a value or a folder", TOPIC_PROMPT, NEEDS_NOTHING,
     perform_complete},
    {"previous-history", "Ctrl-P", "previous query", TOPIC_PROMPT, NEEDS_NOTHING, perform_history, -1},
    {"next-history", "Ctrl-N", "next query", TOPIC_PROMPT, NEEDS_NOTHING, perform_history, 1},
#define EDITING(name, keys, help, edit)                                                                                \
    { name, keys, help, TOPIC_PROMPT, NEEDS_NOTHING, perform_edit, edit }
    EDITING("backward-char", "Ctrl-B", "one character left", EDIT_BACKWARD),
    EDITING("forward-char", "Ctrl-F", "one character right", EDIT_FORWARD),
    EDITING("backward-word", "Alt-b Ctrl-Left", "one word left", EDIT_BACKWARD_WORD),
    EDITING("forward-word", "Alt-f Ctrl-Right", "one word right", EDIT_FORWARD_WORD),
    EDITING("beginning-of-line", "Ctrl-A", "to the start", EDIT_START),
    EDITING("end-of-line", "Ctrl-E", "to the end", EDIT_END),
    EDITING("backward-delete-char", "Backspace Ctrl-H", "delete the character before", EDIT_DELETE_BACKWARD),
    EDITING("delete-char", "Delete Ctrl-D", "delete the character after", EDIT_DELETE),
    EDITING("unix-word-rubout", "Ctrl-W", "cut back to a space", EDIT_KILL_TERM),
    EDITING("backward-kill-word", "Alt-Backspace", "cut the word before", EDIT_KILL_BACKWARD_WORD),
    EDITING("kill-word", "Alt-d Ctrl-Delete", "cut the word after", EDIT_KILL_WORD),
    EDITING("unix-line-discard", "Ctrl-U", "cut to the start", EDIT_KILL_TO_START),
    EDITING("kill-line", "Ctrl-K", "cut to the end", EDIT_KILL_TO_END),
    EDITING("yank", "Ctrl-Y", "paste what was cut", EDIT_YANK),
    EDITING("transpose-chars", "Ctrl-T", "swap two characters", EDIT_TRANSPOSE),
    EDITING("undo", "Ctrl-_", "undo", EDIT_UNDO),
#undef EDITING
};

const Action *action_at(size_t index) {
    return index < COUNT_OF(actions) ? &actions[index] : NULL;
}

const Action *action_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (strcmp(actions[i].name, name) == 0)
            return &actions[i];
    return NULL;
}

Action action_of_command(const char *name, const char *command, int number) {
    return (Action){name, "", command, TOPIC_FILES, NEEDS_ROW, perform_command, number};
}
