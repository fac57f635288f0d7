#include "index-format/sections.h"

#include "index-format/column.h"

static const char section_tags[SECTION_COLUMNS][8] = {
    [SECTION_METADATA] = "meta",           [SECTION_NOTES] = "notes",
    [SECTION_HIDDEN] = "hidden",           [SECTION_NAME_BYTES] = "name.b",
    [SECTION_NAME_OFFSETS] = "name.o",     [SECTION_NAME_BLOCKS] = "name.k",
    [SECTION_KEY_BYTES] = "key.b",         [SECTION_KEY_OFFSETS] = "key.o",
    [SECTION_KEY_NAMES] = "key.n",         [SECTION_EXTENSION_BYTES] = "ext.b",
    [SECTION_EXTENSION_OFFSETS] = "ext.o", [SECTION_SIGNATURES] = "sign",
    [SECTION_NAME_STARTS] = "starts",      [SECTION_BY_NAME] = "byname",
    [SECTION_ENTRY_NAMES] = "names",       [SECTION_ENTRY_PARENTS] = "parents",
    [SECTION_FOLDERS] = "folders",         [SECTION_RECORD_BYTES] = "rec.b",
    [SECTION_RECORD_OFFSETS] = "rec.o",
};

void section_tag(Section section, char tag[8]) {
    if (section < SECTION_COLUMNS) {
        memcpy(tag, section_tags[section], 8);
        return;
    }
    Column column = (section - SECTION_COLUMNS) / 2;
    memcpy(tag, column_table[column].tag, 8);
    memcpy(tag + strlen(column_table[column].tag), section == column_blocks_section(column) ? ".k" : ".c", 3);
}
