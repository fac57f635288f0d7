// The CPU engine.
#pragma once

#include "engine/engine.h"

// Uses the vector instructions of simd_choose(). The pool must outlive the engine. A small query starts no thread.
Status cpu_engine_open(Pool *pool, Engine **engine, Error *error);
