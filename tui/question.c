#include "tui/question.h"

#include "tui/input.h"
#include "tui/perform.h"

void question_ask(Browser *browser, AnswerKind kind, void (*then)(Browser *, int), int argument, const char *format,
                  ...) {
    question_free(&browser->question);
    browser->question = (Question){then, argument, kind};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&browser->question.text, format, arguments);
    va_end(arguments);
}

static void answer(Browser *browser, bool agrees) {
    Question *question = &browser->question;
    void (*then)(Browser *, int) = question->then;
    question->then = NULL;
    if (agrees)
        then(browser, question->argument);
    else
        browser_say(browser, ROLE_MUTED, "Nothing was done");
}

static bool is_enter(const Input *input) {
    return input->kind == INPUT_KEY && (input->key == SPECIAL_ENTER || input->key == '\n');
}

// Keys that move in the list or mark rows have their usual meaning in a line of text.
static bool take_in_line(Browser *browser, const Input *input, const Action *action) {
    Editor *line = &browser->question.line;
    if (is_enter(input) || input_is_way_out(action))
        answer(browser, is_enter(input) && line->text.size);
    else if (!action)
        return input->kind != INPUT_KEY && input->kind != INPUT_PASTED;
    else if (action->perform == perform_left || action->perform == perform_right)
        editor_apply(line, action->perform == perform_left ? EDIT_BACKWARD : EDIT_FORWARD);
    else if (action->perform == perform_move)
        editor_apply(line, action->argument < 0 ? EDIT_START : EDIT_END);
    else if (action->perform == perform_mark || action->perform == perform_complete)
        perform_complete(browser, 0);
    else
        return action->perform != perform_edit;
    return true;
}

bool question_take(Browser *browser, const Input *input, const Action *action) {
    Question *question = &browser->question;
    if (action && (action->perform == perform_suspend || action->perform == perform_redraw))
        return false;
    bool moves_in_line = question->kind == ANSWER_LINE && action && action->perform == perform_move &&
                         (action->argument == MOVE_ALL || action->argument == -MOVE_ALL);
    if (!moves_in_line && input_scroll(browser, input, action, &question->scroll))
        return true;
    if (question->kind == ANSWER_LINE)
        return take_in_line(browser, input, action);
    bool is_y = input->kind == INPUT_KEY && (input->key == 'y' || input->key == 'Y');
    answer(browser, is_y || (is_enter(input) && question->kind == ANSWER_Y_OR_ENTER));
    return true;
}

void question_free(Question *question) {
    buffer_free(&question->text);
    editor_free(&question->line);
    *question = (Question){0};
}
