// An automaton that reads many NUL-terminated strings as one stream, at several places at once.
#pragma once

#include "base/buffer.h"
#include "pattern/dfa.h"

enum {
    DFA_STREAM_MAX_STATES = 1021, // with the three that follow a NUL, all that 16 bits can address
    DFA_STREAM_PADDING = 1280,    // zeros that must follow the strings, and room that must follow the trace
};

typedef struct DfaStream DfaStream;

// To free(). NULL without memory. The automaton has at most DFA_STREAM_MAX_STATES.
DfaStream *dfa_stream_make(const Dfa *dfa);

// Leaves dfa_stream_mark() of each string's outcome in `trace`, at the place of its NUL.
void dfa_stream_run(const DfaStream *stream, const char *strings, size_t size, char *trace);

uint8_t dfa_stream_mark(DfaOutcome outcome);
