// Frames from a helper that an archive has taken over, read as a listing and as members' bytes.
#include <stdlib.h>

#include "archive/archive_listing.h"
#include "content/members.h"
#include "tests/fuzz/fuzzing.h"

// A helper that has sent these bytes and is gone.
static Helper helper_after(const uint8_t *data, size_t size) {
    Helper helper = {.socket = -1, .busy = true};
    buffer_append(&helper.input, data, size);
    return helper;
}

static void read_listing(Helper helper) {
    Error error;
    Builder *builder = NULL;
    ArchiveListing listing = {.max_members = 100};
    uint32_t archive = 0;
    if (builder_create(BUILDER_DERIVE, &builder, &error) != STATUS_OK)
        abort();
    BuilderInput *entries = builder_input(builder);
    if (!entries ||
        builder_add(entries, NO_ID, text_of("a.zip"), &(EntryFacts){{TYPE_FILE}}, &archive, &error) != STATUS_OK ||
        listing_receive(&listing, &helper, &error) != STATUS_OK ||
        listing_add(&listing, entries, archive, text_of("/archive"), &error) != STATUS_OK)
        abort();
    listing_free(&listing);
    builder_destroy(builder);
    helper_stop(&helper);
}

static void read_members(Helper helper) {
    Error error;
    MemberReader reader = {.helper = helper, .name_count = 3};
    for (bool more = true; more;) {
        char bytes[7];
        size_t size = 0;
        if (members_next(&reader, &more, &error) != STATUS_OK)
            abort();
        if (more && (reader.indexes[reader.index_count - 1] >= reader.name_count ||
                     reader.source.read(&reader.source, bytes, sizeof bytes, &size, &error) != STATUS_OK))
            abort();
    }
    members_close(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_listing(helper_after(data, size));
    read_members(helper_after(data, size));
    return 0;
}
