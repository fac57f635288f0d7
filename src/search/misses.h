// What a search that reads files has not been able to see.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t unreadable;  // files whose contents or text could not be read, or not all
    uint64_t documents;   // files in which content: found nothing, and whose bytes may not show their words
    bool lacks_pdftotext; // which is why some were unreadable
} FileMisses;
