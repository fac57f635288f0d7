// The searches that the configuration file names.
#include "base/quote.h"
#include "base/suggest.h"
#include "query/term.h"

static const char section[] = "searches";

const char *query_saved_name(const Config *config, size_t index) {
    for (size_t i = 0; config && i < config->count; i++) {
        const ConfigSetting *setting = &config->settings[i];
        if (strcmp(setting->section, section) == 0 && config_find(config, section, setting->key) == setting && !index--)
            return setting->key;
    }
    return NULL;
}

Status term_read_saved(const Term *term, DraftNode *node) {
    const Config *config = term->options->config;
    const ConfigSetting *setting = config ? config_find(config, section, term->value.data) : NULL;
    if (setting) {
        Status status = term->read_query(term, text_of(setting->value), node);
        // Only the innermost search is named, which is where the fault lies.
        if (status != STATUS_BAD_INPUT || strstr(term->error->message, ": saved:"))
            return term_place(term, term->value, status);
        config_error(config, setting, term->error, "saved:%s: %s", quoted(setting->key).text, term->error->message);
        return term_place(term, term->value, status);
    }
    Suggestion suggestion = {.typed = term->value};
    for (size_t i = 0; query_saved_name(config, i); i++)
        suggestion_consider(&suggestion, query_saved_name(config, i));
    if (suggestion.best)
        return term_fail(term, term->value, "there is no saved search %s; did you mean %s?",
                         quoted_text(term->value).text, quoted(suggestion.best).text);
    return term_fail(term, term->value,
                     "there is no saved search %s; add it under [searches] in the configuration file",
                     quoted_text(term->value).text);
}
