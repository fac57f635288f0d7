#include "tui/style.h"

#include <stdlib.h>

#include "base/utf8.h"

static const char *const color_names[] = {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"};

static const struct {
    const char *name;
    unsigned sgr;
    uint8_t bit;
} attributes[] = {
    {"bold", 1, STYLE_BOLD},           {"dim", 2, STYLE_DIM},         {"italic", 3, STYLE_ITALIC},
    {"underline", 4, STYLE_UNDERLINE}, {"reverse", 7, STYLE_REVERSE},
};

enum { BRIGHT = 8, CUBE_FIRST = 16, GREY_FIRST = 232, COLOR_LIMIT = 256 };

static int cube_step(unsigned level) {
    return level < 48 ? 0 : (level < 115 ? 1 : (int)(min_u64(level, 255) - 35) / 40);
}

static int color_of_rgb(unsigned red, unsigned green, unsigned blue) {
    if (red == green && green == blue && red >= 8 && red < 243)
        return GREY_FIRST + (int)(red - 3) / 10;
    return CUBE_FIRST + 36 * cube_step(red) + 6 * cube_step(green) + cube_step(blue);
}

static bool is_word(Text word, const char *name) {
    for (size_t i = 0; i < word.size; i++)
        if (ascii_fold((uint8_t)word.data[i]) != (uint8_t)name[i])
            return false;
    return !name[word.size];
}

// `word` is followed by a space or a NUL. Returns the colour as a Style holds it, or -1.
static int parse_color(Text word) {
    if (is_word(word, "default"))
        return 0;
    if (word.size == 7 && word.data[0] == '#' && strspn(word.data + 1, "0123456789abcdefABCDEF") == 6) {
        unsigned rgb = (unsigned)strtoul(word.data + 1, NULL, 16);
        return 1 + color_of_rgb(rgb >> 16, rgb >> 8 & 255, rgb & 255);
    }
    if (word.size <= 3 && strspn(word.data, "0123456789") == word.size) {
        long number = strtol(word.data, NULL, 10);
        return number < COLOR_LIMIT ? 1 + (int)number : -1;
    }
    size_t prefix = strlen("bright-");
    bool bright = word.size > prefix && is_word((Text){word.data, prefix}, "bright-");
    Text name = bright ? (Text){word.data + prefix, word.size - prefix} : word;
    for (size_t i = 0; i < COUNT_OF(color_names); i++)
        if (is_word(name, color_names[i]))
            return 1 + (int)i + (bright ? BRIGHT : 0);
    return -1;
}

static uint8_t parse_attribute(Text word) {
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (is_word(word, attributes[i].name))
            return attributes[i].bit;
    return 0;
}

bool style_parse(const char *words, Style *style, Text *bad) {
    *style = (Style){0};
    bool after_on = false;
    for (words += strspn(words, " \t"); *words; words += strspn(words, " \t")) {
        Text word = *bad = (Text){words, strcspn(words, " \t")};
        words += word.size;
        int color = parse_color(word);
        if (color >= 0)
            *(after_on ? &style->background : &style->foreground) = (uint16_t)color;
        else if (after_on || !(is_word(word, "on") || is_word(word, "none") || parse_attribute(word)))
            return false;
        style->attributes |= parse_attribute(word);
        after_on = is_word(word, "on");
    }
    return !after_on;
}

static unsigned next_parameter(const char **text) {
    unsigned value = 0;
    for (; ascii_is_digit((uint8_t) * *text); ++*text)
        value = (unsigned)min_u64(value * 10 + (unsigned)(**text - '0'), 9999);
    while (**text && !ascii_is_digit((uint8_t) * *text))
        ++*text;
    return value;
}

// What follows 38 or 48.
static uint16_t next_extended_color(const char **text) {
    if (next_parameter(text) == 5)
        return (uint16_t)(1 + next_parameter(text) % COLOR_LIMIT);
    unsigned red = next_parameter(text);
    unsigned green = next_parameter(text);
    return (uint16_t)(1 + color_of_rgb(red, green, next_parameter(text)));
}

static Style apply_sgr(Style style, const char *parameters) {
    while (*parameters) {
        unsigned code = next_parameter(&parameters);
        unsigned tens = code / 10, ones = code % 10;
        uint16_t *color = tens == 3 || tens == 9 ? &style.foreground : &style.background;
        if (code == 0)
            style = (Style){0};
        else if (code == 38 || code == 48)
            *color = next_extended_color(&parameters);
        else if ((tens == 3 || tens == 4 || tens == 9 || tens == 10) && ones < 8)
            *color = (uint16_t)(1 + ones + (tens >= 9 ? BRIGHT : 0));
        else if (code == 39 || code == 49)
            *color = 0;
        for (size_t i = 0; i < COUNT_OF(attributes); i++) {
            if (attributes[i].sgr == code)
                style.attributes |= attributes[i].bit;
            // Bold has no code of its own for its end, and shares that of dim.
            else if (code == 20 + max_u64(attributes[i].sgr, 2))
                style.attributes &= (uint8_t)~attributes[i].bit;
        }
    }
    return style;
}

Style style_of_sgr(const char *parameters) {
    return apply_sgr((Style){0}, parameters);
}

// The size of the escape sequence that starts `text`, as ECMA-48 delimits it.
static size_t sequence_size(Text text) {
    char kind = text.size > 1 ? text.data[1] : 'm';
    size_t at = kind == '[' ? 2 : 1;
    if (kind && strchr("]PX^_", kind)) {
        while (at < text.size && text.data[at] != '\a' && !(text.data[at] == '\\' && text.data[at - 1] == '\033'))
            at++;
    } else {
        while (at < text.size && text.data[at] >= ' ' && text.data[at] < (kind == '[' ? '@' : '0'))
            at++;
    }
    return min_u64(at + 1, text.size);
}

Text style_take_run(Text *output, Style *style) {
    while (output->size && output->data[0] == '\033') {
        size_t size = sequence_size(*output);
        char parameters[128] = "0";
        if (size >= 3 && size < sizeof parameters && output->data[1] == '[' && output->data[size - 1] == 'm') {
            memcpy(parameters, output->data + 2, size - 3);
            *style = apply_sgr(*style, parameters);
        }
        *output = (Text){output->data + size, output->size - size};
    }
    const char *next = memchr(output->data, '\033', output->size);
    Text run = {output->data, next ? (size_t)(next - output->data) : output->size};
    *output = (Text){output->data + run.size, output->size - run.size};
    return run;
}

Style style_over(Style above, Style below) {
    return (Style){
        .foreground = above.foreground ? above.foreground : below.foreground,
        .background = above.background ? above.background : below.background,
        .attributes = above.attributes | below.attributes,
    };
}

int style_reduce_color(int color, int available) {
    if (color < CUBE_FIRST)
        return color < available ? color : color - BRIGHT;
    if (available >= COLOR_LIMIT)
        return color;
    if (color >= GREY_FIRST)
        return color < GREY_FIRST + 8 ? 0 : 7;
    int cube = color - CUBE_FIRST;
    int steps[3] = {cube / 36, cube / 6 % 6, cube % 6};
    int strongest = (int)max_u64(steps[0], max_u64(steps[1], steps[2]));
    int reduced = 0;
    for (int channel = 0; channel < 3; channel++)
        reduced |= (steps[channel] * 2 > strongest) << channel;
    return reduced;
}
