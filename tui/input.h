// From keys and clicks to actions.
//
// Typing can outrun the list. An input that is meant for the list, such as the Enter after a query, waits for it, and
// so do all that follow.
#pragma once

#include "tui/state.h"

// Takes what the terminal has.
void input_read(Browser *browser);

// Performs the inputs that need not wait. False if there was none.
bool input_perform(Browser *browser);

// Has all later inputs wait a moment for the task that was just started, which they end if it takes longer.
void input_hold(Browser *browser);

bool input_is_way_out(const Action *action);

// Moves `*scroll`, the first row in sight of a text that fills the body. False if the input is not for scrolling.
bool input_scroll(const Browser *browser, const Input *input, const Action *action, int *scroll);

// When the first waiting input is given up, or 0.
double input_deadline(const Browser *browser);
