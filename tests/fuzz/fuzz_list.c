// The readers of lists and of the configuration file, on any bytes. The last byte chooses the options.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "config/config.h"
#include "import/list.h"
#include "tests/fuzz/fuzzing.h"

static void require(bool condition) {
    if (!condition)
        abort();
}

// Whatever the input, a message is safe to show.
static void check_outcome(Status status, const Error *error) {
    require(status == STATUS_OK || (status == STATUS_BAD_INPUT && !quote_needed(text_of(error->message))));
}

static void read_config(Text bytes) {
    Error error;
    Config *config = NULL;
    check_outcome(config_parse(bytes, "config", &config, &error), &error);
    for (size_t i = 0; config && i < config->count; i++)
        require(config_find(config, config->settings[i].section, config->settings[i].key) >= &config->settings[i]);
    config_close(config);
}

static void read_list(Text bytes, unsigned choice) {
    Error error;
    int fd = memfd_create("list", MFD_CLOEXEC);
    require(file_write_all(fd, bytes.data, bytes.size, "list", &error) == STATUS_OK && lseek(fd, 0, SEEK_SET) == 0);
    ListOwners owners = {0};
    ListOptions options = {
        .fd = fd,
        .name = "list",
        .base = choice & 1 ? "/base" : "C:\\base",
        .encoding = (choice & 14) == 14 ? "UTF-16LE" : NULL,
        .form = choice & 128 ? (ListForm)(choice >> 4 & 7) : LIST_AUTO,
        .columns = (choice & 14) == 2 ? "size,user,modified" : NULL,
        .owners = &owners,
        .dates = (DateOrder)(choice % 3),
    };
    Builder *builder = NULL;
    PathTree *tree = NULL;
    Buffer warnings = {0};
    require(builder_create(BUILDER_DERIVE, &builder, &error) == STATUS_OK);
    BuilderInput *entries = builder_input(builder);
    require(entries && path_tree_create(entries, NO_ID, &tree, &error) == STATUS_OK);
    Status status = list_read(&options, tree, &warnings, &error);
    check_outcome(status, &error);
    require(status != STATUS_OK || path_tree_count(tree) > 0);
    list_owners_free(&owners);
    buffer_free(&warnings);
    path_tree_destroy(tree);
    builder_destroy(builder);
    file_close(&fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    Text bytes = {(const char *)data, size - 1};
    read_config(bytes);
    read_list(bytes, data[size - 1]);
    return 0;
}
