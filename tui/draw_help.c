// The help: the query language and the keys in force, from their tables, in one column or two.
#include "query/fields.h"
#include "tui/draw.h"

enum { COLUMNS_FOR_TWO = 160, TERM_WIDTH = 23 };

typedef struct {
    Browser *browser;
    Box box; // with no height to count lines only
    int line;
} Flow;

static Pen next_line(Flow *flow) {
    Pen pen = canvas_pen(&flow->browser->canvas, flow->box, flow->line++ - flow->browser->help_scroll);
    pen_take(&pen, 1);
    return pen;
}

static void add_heading(Flow *flow, const char *heading) {
    if (flow->line)
        next_line(flow);
    Pen pen = next_line(flow);
    pen_write(&pen, style_of(flow->browser, ROLE_PROMPT), heading);
}

static void add_entry(Flow *flow, const char *term, const char *meaning) {
    Pen pen = next_line(flow);
    pen_printf(&pen, style_of(flow->browser, ROLE_ACCENT), " %-*s ", TERM_WIDTH, term);
    pen_write(&pen, (Style){0}, meaning);
}

static void add_action(Flow *flow, const Action *action, const char *meaning) {
    Buffer names = {0};
    Key key;
    for (size_t at = 0; keymap_next_key(&flow->browser->keymap, action, &at, &key);)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", key_spell(key).text);
    if (names.size)
        add_entry(flow, buffer_string(&names), meaning);
    buffer_free(&names);
}

static void add_keys(Flow *flow, Topic topic, const char *heading) {
    add_heading(flow, heading);
    for (size_t i = 0; action_at(i); i++)
        if (action_at(i)->topic == topic)
            add_action(flow, action_at(i), action_at(i)->help);
    const Keymap *keymap = &flow->browser->keymap;
    for (size_t i = 0; topic == TOPIC_FILES && i < keymap->command_count; i++)
        add_action(flow, &keymap->commands[i], keymap->commands[i].name);
}

static void add_saved_searches(Flow *flow) {
    const Config *config = flow->browser->options->config;
    for (size_t i = 0, count = 0; i < config->count; i++) {
        const ConfigSetting *setting = &config->settings[i];
        if (strcmp(setting->section, "searches") != 0)
            continue;
        if (!count++)
            add_heading(flow, "Your searches, for saved:");
        add_entry(flow, setting->key, setting->value);
    }
}

// Gives the number of lines of the longer column.
static int draw_columns(Browser *browser, Box box) {
    bool has_two = box.width >= COLUMNS_FOR_TWO;
    box.width /= has_two ? 2 : 1;
    Flow flow = {browser, box, 0};
    add_heading(&flow, "Queries");
    for (size_t i = 0; query_form(i); i++)
        add_entry(&flow, query_form(i)->example, query_form(i)->summary);
    add_heading(&flow, "Fields in queries");
    for (size_t i = 0; query_field(i); i++)
        add_entry(&flow, query_field(i)->example, query_field(i)->summary);
    add_saved_searches(&flow);
    int first_column = flow.line;
    browser->help_keys_line = has_two ? 0 : first_column + 1;
    if (has_two) {
        flow.box.x += box.width;
        flow.line = 0;
    }
    add_keys(&flow, TOPIC_FILES, "Keys for the marked rows, or the one under the cursor");
    add_keys(&flow, TOPIC_BROWSER, "Keys for the browser");
    add_keys(&flow, TOPIC_LIST, "Keys for moving");
    add_keys(&flow, TOPIC_ORDER, "Keys for sorting");
    add_keys(&flow, TOPIC_PROMPT, "Keys for the prompt");
    return flow.line > first_column ? flow.line : first_column;
}

int draw_measure_help(Browser *browser) {
    return draw_columns(browser, (Box){.width = browser->layout.body.width});
}

void draw_help(Browser *browser) {
    Box body = browser->layout.body;
    int hidden = draw_measure_help(browser) - body.height;
    if (browser->help_scroll > hidden)
        browser->help_scroll = hidden;
    if (browser->help_scroll < 0)
        browser->help_scroll = 0;
    draw_columns(browser, body);
}
