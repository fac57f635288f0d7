// text: against a naive search of the extracted text, on seeded trees of real files.
#pragma once

#include "search/searcher.h"

// With ENGINE_CPU, on each SIMD level that the processor has. Gives the exit status of a test program.
int properties_run(EngineChoice engine);
