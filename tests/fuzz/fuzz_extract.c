// Documents, through the helper's readers and the program's normalisation. The first byte chooses the name, or one part
// of a package, since a fuzzer cannot guess a zip's checksums. PDFs are left to pdftotext.
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "base/text.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/testing.h"
#include "text/extract/extraction.h"

static const char *const names[] = {"a.txt", "a.html", "a.eml", "a.docx", "a.html.gz"};
static const char *const parts[] = {"word/document.xml", "content.xml", "xl/worksheets/sheet1.xml", "a.xhtml"};

static la_ssize_t take_bytes(struct archive *archive, void *out, const void *data, size_t size) {
    (void)archive;
    buffer_append(out, data, size);
    return (la_ssize_t)size;
}

// The bytes are also the strings that a sheet refers to.
static void pack(Buffer *out, const char *part, Text bytes) {
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_set_format_zip(archive);
    archive_write_zip_set_compression_store(archive);
    archive_write_set_bytes_per_block(archive, 0);
    archive_write_open(archive, out, NULL, take_bytes, NULL);
    for (int i = 0; i < 2; i++) {
        archive_entry_set_pathname(entry, i ? part : "xl/sharedStrings.xml");
        archive_entry_set_mode(entry, AE_IFREG | 0600);
        archive_entry_set_size(entry, (la_int64_t)bytes.size);
        archive_write_header(archive, entry);
        archive_write_data(archive, bytes.data, bytes.size);
    }
    archive_entry_free(entry);
    archive_write_free(archive);
}

static void check_text(Text raw) {
    Error error;
    Document document = {0};
    REQUIRE_OK(document_set_text(&document, raw, false, &error));
    Text text = buffer_text(&document.text);
    REQUIRE(text_is_utf8(text) && !memchr(text.data, 0, text.size) && !memchr(text.data, '\r', text.size));
    REQUIRE(!text.size || text.data[text.size - 1] == '\n');
    document_free(&document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool prepared;
    if (!prepared) {
        setenv("PATH", "/nonexistent", 1);
        mail_prepare();
        xml_prepare();
        prepared = true;
    }
    if (!size)
        return 0;
    size_t choice = data[0] % (COUNT_OF(names) + COUNT_OF(parts));
    Text bytes = {(const char *)data + 1, size - 1};
    Extraction extraction = {0};
    Buffer package = {0};
    if (choice < COUNT_OF(names)) {
        extraction_read(&extraction, text_of(names[choice]), bytes, -1);
    } else {
        pack(&package, parts[choice - COUNT_OF(names)], bytes);
        package_extract(&extraction, buffer_text(&package));
    }
    check_text(buffer_text(&extraction.text));
    check_text(bytes);
    buffer_free(&extraction.text);
    buffer_free(&package);
    return 0;
}
