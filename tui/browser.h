// The browser: every key press shows the count and the first page of all files.
#pragma once

#include "config/config.h"
#include "query/plan.h"
#include "refresh/refresh.h"
#include "search/searcher.h"
#include "tui/grouping.h"

typedef enum { PREVIEW_IF_WIDE, PREVIEW_SHOWN, PREVIEW_HIDDEN } PreviewChoice;

typedef struct {
    SearcherOptions searcher; // its `store` is the one to browse
    const StoreView *peers;   // a shared server or hosts to browse instead, or NULL
    const Config *config;     // for [keys], [actions], [colors] and [searches]
    const char *query;        // the prompt's first text
    const char *view;         // the title of the first view, in any case; NULL for the files
    SortOrder order;          // with no keys for the default
    Grouping grouping;
    PreviewChoice preview;
    bool pick; // Enter chooses paths and ends the browser
    bool match_path;
    bool mouse;
    bool history;
    bool auto_refresh;  // of old snapshots, and after the browser has changed files
    const char *opener; // each of these is a program with its arguments, or NULL for the usual one
    const char *editor;
    const char *pager;
    const char *previewer; // NULL for none
    // What indexing the home folder asks for, by the configuration. It lasts as long as `memory`.
    Status (*request_home)(const Config *config, bool with_text, Arena *memory, IndexRequest *request, Error *error);
    // Arranges for the store to be kept current, and appends a line that says how.
    Status (*keep_current)(const char *store, bool dry_run, Buffer *report, Error *error);
} BrowserOptions;

// Zero-initialise it, and free `picked`.
typedef struct {
    Buffer picked; // NUL-terminated paths; empty if the user quit
    int signal;    // that ended the browser, or 0
    // A thread still waits for a drive or the GPU. The process must end with _exit(), and free nothing first.
    bool threads_remain;
} BrowserOutcome;

// Runs until the user quits. The terminal is restored in any case.
Status browser_run(const BrowserOptions *options, BrowserOutcome *outcome, Error *error);

// Appends the keys in force as a [keys] section.
Status browser_append_keys(Buffer *out, const Config *config, Error *error);
