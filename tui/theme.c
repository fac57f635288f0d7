#include "tui/theme.h"

#include "base/quote.h"

// Text on the terminal's own background takes its 16 colours or a middle grey, so it reads on dark and on light.
static const struct {
    const char *name;
    const char *rich;  // with 256 colours
    const char *plain; // with fewer; its attributes alone must do where there are none
} roles[ROLE_COUNT] = {
    [ROLE_PROMPT] = {"prompt", "bold", "bold"},
    [ROLE_BORDER] = {"border", "240", "dim"},
    [ROLE_HEADER] = {"header", "bold 245", "bold"},
    [ROLE_ACCENT] = {"accent", "bold cyan", "bold cyan"},
    [ROLE_MUTED] = {"muted", "244", "dim"},
    [ROLE_CURSOR] = {"cursor", "231 on 24", "reverse"},
    [ROLE_MATCH] = {"match", "bold 208", "bold underline yellow"},
    [ROLE_MARK] = {"mark", "bold magenta", "bold magenta"},
    [ROLE_FOLDER] = {"folder", "245", "none"},
    [ROLE_SIZE] = {"size", "green", "green"},
    [ROLE_TIME] = {"time", "67", "cyan"},
    [ROLE_BAR] = {"bar", "cyan", "cyan"},
    [ROLE_STATUS] = {"status", "252 on 237", "reverse"},
    [ROLE_WARNING] = {"warning", "yellow", "yellow"},
    [ROLE_ERROR] = {"error", "bold red", "bold red"},
    [ROLE_ADDED] = {"added", "green", "green"},
    [ROLE_REMOVED] = {"removed", "red", "red"},
};

static Status configure_role(Theme *theme, const Config *config, const ConfigSetting *setting, Error *error) {
    size_t role = 0;
    while (role < ROLE_COUNT && !config_key_is(setting, roles[role].name))
        role++;
    if (role == ROLE_COUNT)
        return config_error(config, setting, error, "%s is not a part of the screen; see warpfind.conf(5)",
                            quoted(setting->key).text);
    Text bad;
    if (!style_parse(setting->value, &theme->styles[role], &bad))
        return config_error(config, setting, error,
                            "%s makes no sense here; write a style such as 'bold yellow on 236'",
                            quoted_text(bad).text);
    theme->configured[role] = true;
    return STATUS_OK;
}

Status theme_configure(Theme *theme, const Config *config, Error *error) {
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->settings[i].section, "colors") == 0)
            TRY(configure_role(theme, config, &config->settings[i], error));
    return STATUS_OK;
}

void theme_complete(Theme *theme, int colors) {
    Text bad;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (!theme->configured[role])
            style_parse(colors >= 256 ? roles[role].rich : roles[role].plain, &theme->styles[role], &bad);
}
