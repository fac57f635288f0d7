// Prints rows in one of the output formats.
#pragma once

#include "cli/output.h"
#include "cli/record_fields.h"
#include "search/search.h"

typedef enum { PRINT_PATHS, PRINT_LONG, PRINT_JSON, PRINT_CSV, PRINT_EFU, PRINT_TABBED } PrintFormat;

typedef struct {
    PrintFormat format;
    bool null;                  // a NUL ends each path, which is then never quoted or coloured
    const Plan *plan;           // whose terms to mark in colour; may be NULL
    Pool *pool;                 // formats long runs of rows on all cores; may be NULL
    bool lines;                 // printer_print() gives the lines that the plan's content terms match, as paths or JSON
    const RecordFields *fields; // for JSON, CSV and PRINT_TABBED; may be NULL
} PrinterOptions;

typedef struct Printer Printer;

// Appends the format's header, if it has one. The arguments outlive the printer.
Status printer_open(Output *output, const PrinterOptions *options, Printer **printer, Error *error);

// Takes NULL.
void printer_close(Printer *printer);

// Appends rows, each with its line's end, to the output's text.
void printer_append(Printer *printer, const RowList *list);

// Prints up to `limit` rows from `offset`. A filtered search is printed as it goes.
Status printer_print(Printer *printer, Search *search, uint64_t offset, uint64_t limit, uint64_t *printed,
                     Error *error);
