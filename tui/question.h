// A question about the chosen rows. It takes the place of the prompt and the list until it is answered.
#pragma once

#include "tui/action.h"
#include "tui/editor.h"
#include "tui/keyboard.h"

typedef enum {
    ANSWER_Y,          // only `y` agrees
    ANSWER_Y_OR_ENTER, // for what changes nothing
    ANSWER_LINE,       // a line is edited, and Enter agrees
} AnswerKind;

// Zero-initialise it.
typedef struct {
    void (*then)(struct Browser *browser, int argument); // what agreeing does; NULL while nothing is asked
    int argument;
    AnswerKind kind;
    Buffer text;
    const char *explanation; // shown in place of the chosen rows, or NULL
    Editor line;
    int scroll; // of the chosen rows
} Question;

void question_ask(struct Browser *browser, AnswerKind kind, void (*then)(struct Browser *, int), int argument,
                  const char *format, ...) __attribute__((format(printf, 5, 6)));

// Takes any input while a question is asked. False for one that is to have its usual effect, such as editing the line.
bool question_take(struct Browser *browser, const Input *input, const Action *action);

void question_free(Question *question);
