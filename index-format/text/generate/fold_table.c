// Writes the C file that defines the table of fold.h. The build runs it.
#include <inttypes.h>
#include <stdlib.h>
#include <utf8proc.h>
#include <xxhash.h>

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "index-format/text/fold.h"

static bool occurs_in_nfkc(const char *character) {
    char *normal = (char *)utf8proc_NFKC((const uint8_t *)character);
    bool same = normal && strcmp(normal, character) == 0;
    free(normal);
    return same;
}

static void append_entries(Buffer *out) {
    Buffer character = {0};
    Buffer key = {0};
    for (uint32_t code = 0x80; code < UTF8_INVALID; code++) {
        utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
        if (category == UTF8PROC_CATEGORY_CN || category == UTF8PROC_CATEGORY_CS || category == UTF8PROC_CATEGORY_CO)
            continue;
        character.size = key.size = 0;
        text_append_character(&character, code);
        text_append_key(&key, buffer_text(&character));
        if (text_equal(buffer_text(&key), buffer_text(&character)) || !occurs_in_nfkc(buffer_string(&character)))
            continue;
        out->failed |= key.size > sizeof fold_table->key;
        buffer_printf(out, "    {0x%" PRIx32 ", %zu, \"", code, key.size);
        for (size_t i = 0; i < key.size; i++)
            buffer_printf(out, "\\x%02x", (uint8_t)key.data[i]);
        buffer_append_string(out, "\"},\n");
    }
    out->failed |= character.failed || key.failed;
    buffer_free(&character);
    buffer_free(&key);
}

int main(int count, char **arguments) {
    Buffer out = {0};
    buffer_append_string(&out, "#include \"index-format/text/fold.h\"\nconst FoldedCharacter fold_table[] = {\n");
    append_entries(&out);
    uint64_t hash = XXH3_64bits(out.data, out.size);
    buffer_printf(&out, "};\nconst size_t fold_table_count = COUNT_OF(fold_table);\n");
    buffer_printf(&out, "const uint64_t fold_table_hash = 0x%" PRIx64 ";\n", hash);
    Error error;
    int fd = count == 2 && !out.failed ? open(arguments[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644) : -1;
    bool written = fd >= 0 && file_write_all(fd, out.data, out.size, arguments[1], &error) == STATUS_OK;
    file_close(&fd);
    buffer_free(&out);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
