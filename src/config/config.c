// inih parses, but never sees a whole line: its buffer holds 200 bytes, it joins an indented line to the one before,
// and it takes no comment after a #. So each line is cut here after its =, and the value is read here.
#include "config/config.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"

typedef struct {
    Config config;
    ConfigSetting *settings;
    size_t capacity;
    Arena strings;
} OwnedConfig;

typedef struct {
    OwnedConfig *owned;
    Text rest;
    Text value; // of the line that inih has now
    unsigned line;
    bool out_of_memory;
} ConfigParser;

// A comment starts at a ; after a space, or a # between spaces, so that `1;34` and `#ff8800` are values.
static bool starts_comment(Text text, size_t at) {
    return (text.data[at] == ';' || text.data[at] == '#') && at > 0 &&
           (text.data[at - 1] == ' ' || text.data[at - 1] == '\t') &&
           (text.data[at] == ';' || at + 1 == text.size || text.data[at + 1] == ' ');
}

static Text value_of(Text text) {
    text = encoding_trimmed(text);
    if (text.size > 1 && (text.data[0] == '"' || text.data[0] == '\'')) {
        const char *close = memchr(text.data + 1, text.data[0], text.size - 1);
        Text after = close ? encoding_trimmed((Text){close + 1, (size_t)(text.data + text.size - close - 1)}) : text;
        if (close && (after.size == 0 || after.data[0] == ';' || after.data[0] == '#'))
            return (Text){text.data + 1, (size_t)(close - text.data - 1)};
    }
    size_t size = 0;
    while (size < text.size && !starts_comment(text, size))
        size++;
    return encoding_trimmed((Text){text.data, size});
}

static Text take_line(Text *rest) {
    Text line = {rest->data, 0};
    while (line.size < rest->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    size_t taken = line.size;
    taken += taken < rest->size && rest->data[taken] == '\r';
    taken += taken < rest->size && rest->data[taken] == '\n';
    *rest = (Text){rest->data + taken, rest->size - taken};
    return line;
}

static char *read_line(char *out, int room, void *context) {
    ConfigParser *parser = context;
    if (parser->rest.size == 0)
        return NULL;
    parser->line++;
    Text line = encoding_trimmed(take_line(&parser->rest));
    bool is_setting = line.size && !strchr("[;#", line.data[0]);
    size_t key = 0;
    while (is_setting && key < line.size && line.data[key] != '=' && line.data[key] != ':')
        key++;
    is_setting = is_setting && key < line.size;
    if (is_setting) {
        parser->value = value_of((Text){line.data + key + 1, line.size - key - 1});
        line = encoding_trimmed((Text){line.data, key});
    }
    snprintf(out, (size_t)room, "%.*s%s\n", (int)min_u64(line.size, (uint64_t)room - 4), line.data,
             is_setting ? "=" : "");
    return out;
}

static int add_setting(void *context, const char *section, const char *key, const char *cut_value) {
    (void)cut_value;
    ConfigParser *parser = context;
    OwnedConfig *owned = parser->owned;
    char *lower = arena_copy(&owned->strings, *section ? encoding_trimmed(text_of(section)) : text_of("defaults"));
    ConfigSetting setting = {lower, arena_copy(&owned->strings, text_of(key)),
                             arena_copy(&owned->strings, parser->value), parser->line};
    if (!lower || !setting.key || !setting.value ||
        !ARRAY_RESERVE(owned->settings, owned->capacity, owned->config.count + 1)) {
        parser->out_of_memory = true;
        return 0;
    }
    for (; *lower; lower++)
        *lower = (char)ascii_fold((uint8_t)*lower);
    owned->settings[owned->config.count++] = setting;
    owned->config.settings = owned->settings;
    return *key != '\0';
}

static Status decode(Text bytes, const char *file, Buffer *text, Error *error) {
    size_t mark = 0;
    const char *encoding = encoding_detect(bytes, &mark);
    bytes = (Text){bytes.data + mark, bytes.size - mark};
    bool valid = true;
    if (encoding) {
        TRY(encoding_decode(encoding, &bytes, text, error));
        valid = bytes.size == 0;
    } else if (text_is_utf8(bytes)) {
        buffer_append_text(text, bytes);
    } else {
        encoding_append_windows_1252(text, bytes);
    }
    TRY(buffer_status(text, error));
    size_t size = strlen(buffer_string(text));
    if (valid && size == text->size)
        return STATUS_OK;
    unsigned line = 1;
    for (size_t i = 0; i < size; i++)
        line += text->data[i] == '\n';
    return error_set(error, STATUS_BAD_INPUT, "%s, line %u: this is not %s text; save the file as UTF-8",
                     quoted(file).text, line, encoding ? encoding : "plain");
}

static Status parse(OwnedConfig *owned, Text text, Error *error) {
    ConfigParser parser = {.owned = owned, .rest = text, .value = {"", 0}};
    int bad_line = ini_parse_stream(read_line, &parser, add_setting, &parser);
    if (parser.out_of_memory || bad_line < 0)
        return error_no_memory(error);
    if (bad_line == 0)
        return STATUS_OK;
    Text line = {"", 0};
    for (int i = 0; i < bad_line; i++)
        line = take_line(&text);
    return error_set(error, STATUS_BAD_INPUT, "%s, line %d: %s is not `key = value`, a [section] or a # comment",
                     quoted(owned->config.file).text, bad_line, quoted_text(encoding_trimmed(line)).text);
}

Status config_parse(Text bytes, const char *file, Config **config, Error *error) {
    *config = NULL;
    OwnedConfig *owned = calloc(1, sizeof *owned);
    if (!owned)
        return error_no_memory(error);
    Buffer text = {0};
    owned->config.file = arena_copy(&owned->strings, text_of(file));
    Status status = owned->config.file ? STATUS_OK : error_no_memory(error);
    if (status == STATUS_OK && bytes.size)
        status = decode(bytes, file, &text, error);
    if (status == STATUS_OK && text.size)
        status = parse(owned, buffer_text(&text), error);
    buffer_free(&text);
    if (status == STATUS_OK)
        *config = &owned->config;
    else
        config_close(&owned->config);
    return status;
}

// Appends nothing for a user without a home folder, who has no configuration.
static Status append_usual_place(Buffer *file, Error *error) {
    Status status = file_append_xdg(file, XDG_CONFIG, "warpfind/config", error);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

Status config_open(Config **config, Error *error) {
    *config = NULL;
    Buffer file = {0};
    Buffer bytes = {0};
    const char *named = getenv("WARPFIND_CONFIG");
    bool optional = !named || !*named;
    Status status = STATUS_OK;
    if (optional)
        status = append_usual_place(&file, error);
    else
        buffer_append_string(&file, named);
    if (status == STATUS_OK)
        status = buffer_status(&file, error);
    if (status == STATUS_OK && file.size) {
        status = file_read(buffer_string(&file), &bytes, error);
        // After su, the home folder may be another user's, in which no file can be seen.
        if (status != STATUS_OK && optional && (status == STATUS_NOT_FOUND || access(file.data, F_OK) != 0))
            status = STATUS_OK;
    }
    if (status == STATUS_OK)
        status = config_parse(buffer_text(&bytes), buffer_string(&file), config, error);
    buffer_free(&bytes);
    buffer_free(&file);
    return status;
}

void config_close(Config *config) {
    if (!config)
        return;
    OwnedConfig *owned = (OwnedConfig *)config;
    free(owned->settings);
    arena_free(&owned->strings);
    free(owned);
}

static uint8_t key_byte(char byte) {
    return byte == '_' || byte == ' ' ? '-' : ascii_fold((uint8_t)byte);
}

static bool same_word(const char *a, const char *b) {
    for (; *a && key_byte(*a) == key_byte(*b); a++)
        b++;
    return *a == *b;
}

bool config_key_is(const ConfigSetting *setting, const char *key) {
    return same_word(setting->key, key);
}

const ConfigSetting *config_find(const Config *config, const char *section, const char *key) {
    for (size_t i = config->count; i-- > 0;)
        if (strcmp(config->settings[i].section, section) == 0 && config_key_is(&config->settings[i], key))
            return &config->settings[i];
    return NULL;
}

Status config_flag(const Config *config, const ConfigSetting *setting, bool *flag, Error *error) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (same_word(setting->value, words[i])) {
            *flag = i % 2;
            return STATUS_OK;
        }
    }
    return config_error(config, setting, error, "%s takes yes or no, not %s", quoted(setting->key).text,
                        quoted(setting->value).text);
}

Status config_error(const Config *config, const ConfigSetting *setting, Error *error, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s, line %u: %s", quoted(config->file).text, setting->line, message);
}
