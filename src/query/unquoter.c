#include "query/unquoter.h"

int unquoter_next(Unquoter *unquoter) {
    Text text = unquoter->text;
    while (unquoter->at < text.size) {
        char byte = text.data[unquoter->at++];
        if (byte != '"')
            return (uint8_t)byte;
        if (unquoter->quoted && unquoter->at < text.size && text.data[unquoter->at] == '"') {
            unquoter->at++;
            return '"';
        }
        unquoter->quoted = !unquoter->quoted;
    }
    return -1;
}
