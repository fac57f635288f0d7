// Drawing a frame from the browser's state.
#pragma once

#include "tui/state.h"

// Draws all of it, and shows it.
void draw_frame(Browser *browser);

// The byte of the query that stands in a column of the screen.
size_t draw_prompt_offset(Browser *browser, int x);

// Finds where the keys start in the help, and gives the number of its lines.
int draw_measure_help(Browser *browser);

// The parts of a frame.
void draw_list(Browser *browser);
void draw_preview(Browser *browser);
void draw_help(Browser *browser);
void draw_question(Browser *browser);
void draw_status(Browser *browser);

// A row's name in its colour, with the match marked.
void draw_name(Browser *browser, Pen *pen, const Row *row, const bool *marks);

// A folder's path, with ~ for the home folder. `span.marks` covers all of `span.text`.
void draw_folder(Browser *browser, Pen *pen, Span span);

// Writes a text in the middle of a box, over as many lines as it needs. Gives the row after them.
int draw_centered(Browser *browser, Box box, int row, Role role, const char *text);

// Fills the pen's room with a bar of a fraction from 0 to 1.
void draw_bar(Browser *browser, Pen pen, double fraction);
