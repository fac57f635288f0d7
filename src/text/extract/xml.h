// The words of an office document's XML.
#pragma once

#include "text/extract/extraction.h"

// What the elements of one vocabulary mean. Each member lists local names, separated by spaces, or is NULL.
typedef struct {
    const char *text;    // characters count only within these
    const char *skipped; // with all that they hold
    const char *lines;   // each has lines of its own
    const char *tabs;
    const char *spaces;
    const char *hyphens;
} XmlDialect;

// The strings to which the cells of a workbook refer by number. Zero-initialise it.
typedef struct {
    Extraction all; // one after another
    size_t *ends;
    size_t count;
    size_t capacity;
} SharedStrings;

void xml_extract(Extraction *extraction, Text xml, const XmlDialect *dialect);

void xml_read_shared_strings(SharedStrings *strings, Text xml);
void xml_free_shared_strings(SharedStrings *strings);

// A line for each row, with tabs between its cells.
void xml_extract_sheet(Extraction *extraction, Text xml, const SharedStrings *strings);
