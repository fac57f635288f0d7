// Documents that are a zip of parts: Office Open XML, OpenDocument and EPUB. One table says which parts hold words, in
// the order in which a person meets them, and how each is read.
#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "text/extract/xml.h"

enum { READ_SIZE = 64 << 10, MAX_PARTS = 100000 };

static const char encrypted[] = "it is encrypted";
static const char damaged[] = "it is damaged, or not the kind of document that its name says";

// Word's and the drawings' vocabularies agree on these names. Fallback repeats a text box for older programs.
static const XmlDialect office = {.text = "t",
                                  .skipped = "pPr rPr Fallback moveFrom del rPh",
                                  .lines = "p br cr comment",
                                  .tabs = "tab",
                                  .hyphens = "noBreakHyphen"};
static const XmlDialect open_document = {.text = "p h",
                                         .skipped = "tracked-changes binary-data note-citation tab-stops page-number",
                                         .lines = "p h line-break annotation",
                                         .tabs = "tab",
                                         .spaces = "s"};

typedef enum { PART_XML, PART_STRINGS, PART_SHEET, PART_HTML, PART_MANIFEST, PART_RIGHTS } PartKind;

typedef struct {
    const char *pattern;
    PartKind kind;
    const XmlDialect *dialect;
} PartRule;

static const PartRule rules[] = {
    {"META-INF/manifest.xml", PART_MANIFEST},
    {"META-INF/encryption.xml", PART_RIGHTS},
    {"word/document*.xml", PART_XML, &office},
    {"word/*notes.xml", PART_XML, &office},
    {"word/comments.xml", PART_XML, &office},
    {"word/header*.xml", PART_XML, &office},
    {"word/footer*.xml", PART_XML, &office},
    {"xl/sharedStrings.xml", PART_STRINGS},
    {"xl/worksheets/*.xml", PART_SHEET},
    {"xl/comments*.xml", PART_XML, &office},
    {"xl/drawings/*.xml", PART_XML, &office},
    {"ppt/slides/*.xml", PART_XML, &office},
    {"ppt/notesSlides/*.xml", PART_XML, &office},
    {"*/diagrams/data*.xml", PART_XML, &office},
    {"*/charts/chart*.xml", PART_XML, &office},
    {"content.xml", PART_XML, &open_document},
    {"styles.xml", PART_XML, &open_document}, // headers and footers
    {"*.xhtml", PART_HTML},
    {"*.html", PART_HTML},
    {"*.htm", PART_HTML},
};

typedef struct {
    const PartRule *rule;
    char *name;
    Buffer bytes;
} PackagePart;

typedef struct {
    Extraction *extraction;
    PackagePart *parts;
    size_t count;
    size_t capacity;
    size_t size; // of all parts
    SharedStrings strings;
    Text rights; // the list of an EPUB's encrypted parts
} Package;

static const PartRule *find_rule(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(rules); i++)
        if (fnmatch(rules[i].pattern, name, FNM_CASEFOLD) == 0)
            return &rules[i];
    return NULL;
}

// False if no further part should be read.
static bool load_part(Package *package, struct archive *archive, const PartRule *rule, const char *name) {
    char *copy = strdup(name);
    if (!copy || !ARRAY_RESERVE(package->parts, package->capacity, package->count + 1)) {
        free(copy);
        package->extraction->text.failed = true;
        return false;
    }
    PackagePart *part = &package->parts[package->count++];
    *part = (PackagePart){rule, copy};
    char chunk[READ_SIZE];
    la_ssize_t count = 0;
    while (package->size < EXTRACTION_MAX_UNPACKED && (count = archive_read_data(archive, chunk, sizeof chunk)) > 0) {
        buffer_append(&part->bytes, chunk, (size_t)count);
        package->size += (size_t)count;
    }
    package->extraction->text.failed |= part->bytes.failed;
    if (count < 0)
        extraction_fail(package->extraction, damaged);
    if (package->size < EXTRACTION_MAX_UNPACKED && package->count < MAX_PARTS)
        return true;
    extraction_fail(package->extraction, "it unpacks to more than 512 MiB, or has too many parts");
    return false;
}

static void load_parts(Package *package, Text bytes) {
    struct archive *archive = archive_read_new();
    int result = archive ? archive_read_support_format_zip(archive) : ARCHIVE_FATAL;
    if (result == ARCHIVE_OK)
        result = archive_read_open_memory(archive, bytes.data, bytes.size);
    for (struct archive_entry *entry; result >= ARCHIVE_WARN &&
                                      (result = archive_read_next_header(archive, &entry)) >= ARCHIVE_WARN &&
                                      result != ARCHIVE_EOF;) {
        const PartRule *rule = find_rule(archive_entry_pathname(entry));
        if (rule && archive_entry_is_encrypted(entry))
            extraction_fail(package->extraction, encrypted);
        else if (rule && !load_part(package, archive, rule, archive_entry_pathname(entry)))
            break;
    }
    if (result < ARCHIVE_WARN)
        extraction_fail(package->extraction, damaged);
    archive_read_free(archive);
}

// Slide 10 follows slide 9.
static int compare_parts(const void *left, const void *right) {
    const PackagePart *a = left;
    const PackagePart *b = right;
    return a->rule != b->rule ? compare_u64(a->rule - rules, b->rule - rules) : strverscmp(a->name, b->name);
}

static bool holds(Text text, const char *word) {
    return text.size && memmem(text.data, text.size, word, strlen(word));
}

// False if the other parts cannot be read either.
static bool extract_part(Package *package, const PackagePart *part) {
    Extraction *extraction = package->extraction;
    Text bytes = buffer_text(&part->bytes);
    switch (part->rule->kind) {
    case PART_MANIFEST:
        if (!holds(bytes, "encryption-data"))
            break;
        extraction_fail(extraction, encrypted);
        return false;
    case PART_RIGHTS:
        package->rights = bytes;
        break;
    case PART_XML:
        xml_extract(extraction, bytes, part->rule->dialect);
        break;
    case PART_STRINGS:
        xml_read_shared_strings(&package->strings, bytes);
        extraction_fail(extraction, package->strings.all.problem);
        break;
    case PART_SHEET:
        xml_extract_sheet(extraction, bytes, &package->strings);
        break;
    case PART_HTML:
        if (holds(package->rights, part->name))
            extraction_fail(extraction, encrypted);
        else
            html_extract(extraction, bytes, NULL);
        break;
    }
    return true;
}

void package_extract(Extraction *extraction, Text bytes) {
    // Office wraps a document that has a password in its older container.
    static const char compound_magic[] = "\xd0\xcf\x11\xe0";
    if (holds((Text){bytes.data, min_u64(bytes.size, strlen(compound_magic))}, compound_magic)) {
        extraction_fail(extraction, "it is encrypted, or in an older format than its name says");
        return;
    }
    Package package = {extraction};
    load_parts(&package, bytes);
    if (package.count)
        qsort(package.parts, package.count, sizeof *package.parts, compare_parts);
    for (size_t i = 0; i < package.count && extract_part(&package, &package.parts[i]);)
        i++;
    extraction->text.failed |= package.strings.all.text.failed;
    extraction->flags |= package.strings.all.flags;
    for (size_t i = 0; i < package.count; i++) {
        free(package.parts[i].name);
        buffer_free(&package.parts[i].bytes);
    }
    free(package.parts);
    xml_free_shared_strings(&package.strings);
}
