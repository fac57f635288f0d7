// ext: and kind:.
#include "base/quote.h"
#include "base/text.h"
#include "query/leaves.h"
#include "query/term.h"

// No extension belongs to two kinds. Each ends in a space.
static const struct {
    const char *name;
    const char *extensions;
} kinds[] = {
    {"image", "jpg jpeg jpe jfif png apng gif bmp tif tiff webp svg svgz ico icns heic heif avif jxl jp2 psd xcf kra "
              "tga pcx pbm pgm ppm pnm xpm xbm exr hdr dds raw dng cr2 cr3 nef arw orf raf rw2 pef "},
    {"video", "mp4 m4v mkv webm avi mov wmv flv mpg mpeg m2v m2ts mts vob ogv 3gp 3g2 asf rm rmvb divx mxf "},
    {"audio", "mp3 flac wav ogg oga opus m4a m4b aac wma aif aiff ape wv mka mid midi ac3 dts amr au spx dsf "},
    {"doc", "pdf txt md markdown rst adoc org tex rtf doc docx odt ott pages xls xlsx ods numbers csv tsv ppt pptx odp "
            "odg epub mobi azw3 fb2 djvu chm ps xps "},
    {"archive", "zip tar gz tgz bz2 tbz tbz2 xz txz zst tzst lz lz4 lzma lzo z 7z rar cab cpio ar iso deb rpm jar war "
                "ear apk whl lha lzh "},
    {"code", "c h cc cpp cxx hh hpp hxx cu cuh m mm rs go zig d java kt kts scala groovy clj cs fs swift dart py pyi "
             "pyx rb pl pm php lua tcl r jl js mjs cjs jsx ts tsx vue svelte html htm css scss sh bash zsh fish ps1 "
             "bat hs ml mli erl ex exs el lisp scm nim f f90 pas asm s sql cmake mk vim "},
};

const char *term_kind_name(size_t index) {
    return index < COUNT_OF(kinds) ? kinds[index].name : NULL;
}

const char *query_kind_of(const char *extension, size_t size) {
    char needle[16] = " ";
    if (size + 3 > sizeof needle || memchr(extension, ' ', size) || memchr(extension, 0, size))
        return NULL;
    for (size_t i = 0; i < size; i++)
        needle[i + 1] = (char)ascii_fold((uint8_t)extension[i]);
    needle[size + 1] = ' ';
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strncmp(kinds[i].extensions, needle + 1, size + 1) || strstr(kinds[i].extensions, needle))
            return kinds[i].name;
    return NULL;
}

// Adds the key to a LEAF_EXTENSION's text, once.
static void add_extension(Buffer *keys, Text key) {
    for (size_t at = 0; at < keys->size && !keys->failed; at += strlen(keys->data + at) + 1)
        if (text_equal(text_of(keys->data + at), key))
            return;
    buffer_append_text(keys, key);
    buffer_append_byte(keys, 0);
}

// The dictionary knows only what follows a name's last dot, and only as a key. Anything else takes an automaton.
static Status read_extension(const Term *term, Text item, void *keys, DraftNode *node) {
    Text bare = item.data[0] == '.' ? (Text){item.data + 1, item.size - 1} : item;
    bool has_case = term->modifiers & TERM_HAS_CASE;
    Buffer ending = {0};
    buffer_append_byte(&ending, '.');
    if (has_case)
        buffer_append_text(&ending, bare);
    else
        text_append_key(&ending, bare);
    Status status = buffer_status(&ending, term->error);
    if (status == STATUS_OK) {
        Text key = {ending.data + 1, ending.size - 1};
        if (!key.size)
            status = term_fail(term, item, "the extension is empty");
        else if (has_case || memchr(key.data, '.', key.size))
            *node = leaves_literal(term->draft, buffer_text(&ending), false,
                                   LEAF_IS_ENDING | (has_case ? LEAF_HAS_CASE : 0));
        else
            add_extension(keys, key);
    }
    buffer_free(&ending);
    return status;
}

static Status read_kind(const Term *term, Text item, void *keys, DraftNode *node) {
    *node = NODE_FALSE;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!term_is_word(item, kinds[i].name))
            continue;
        for (const char *at = kinds[i].extensions; *at; at += strcspn(at, " ") + 1)
            add_extension(keys, (Text){at, strcspn(at, " ")});
        return STATUS_OK;
    }
    return term_fail(term, item, "%s is not a kind; use image, video, audio, doc, archive or code",
                     quoted_text(item).text);
}

static Status read_list(const Term *term, ItemReader *read, DraftNode *node) {
    Draft *draft = term->draft;
    Buffer keys = {0};
    Status status = term_read_list(term, ",;", read, &keys, node);
    if (status == STATUS_OK)
        status = buffer_status(&keys, term->error);
    if (status == STATUS_OK) {
        if (keys.size)
            *node = draft_or(draft, *node, draft_leaf(draft, &(DraftLeaf){LEAF_EXTENSION, .text = buffer_text(&keys)}));
        *node = draft_and(draft, *node, draft_bits(draft, COLUMN_FLAGS, ENTRY_TYPE_MASK, TYPE_DIR, false));
    }
    buffer_free(&keys);
    return status;
}

Status term_read_extensions(const Term *term, DraftNode *node) {
    return read_list(term, read_extension, node);
}

Status term_read_kinds(const Term *term, DraftNode *node) {
    return read_list(term, read_kind, node);
}
