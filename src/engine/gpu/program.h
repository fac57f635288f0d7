// A plan rewritten for the card, where each name or path leaf costs a pass over all names, and each use of one a pass
// over all entries. It depends on no snapshot.
#pragma once

#include "base/buffer.h"
#include "engine/gpu/module.h"

typedef struct {
    uint32_t pass;
    bool negated;
} GpuOperand;

// One reading of the names, and for a path of the entries, which gives a bitmap. It decides a leaf, or else the AND or
// the OR of two earlier passes, which then do not run.
typedef struct {
    uint32_t leaf; // whose bitmap it fills
    bool fused;
    bool is_and;
    bool absorbed; // into a later pass
    bool unsettled;
    GpuOperand operands[2];
    Buffer automaton; // a Dfa, once it has been asked for
    Buffer required;  // RequiredLiteral[]
    // How it runs, and where in the image its parts lie.
    GpuNameMethod method;
    size_t dfa_offset;
    size_t table_offset;
    uint32_t table_states;
} GpuPass;

// Joins the bitmap of the name leaf `source` into that of `target`.
typedef struct {
    uint32_t target;
    uint32_t source;
    bool negate_target;
    bool negate_source;
    bool is_and;
} GpuJoin;

typedef struct {
    const Plan *plan;
    GpuPass *passes;
    size_t pass_count;
    GpuJoin *joins; // to run in this order, after the passes
    size_t join_count;
    uint32_t step_count; // of the filter's program
    size_t steps_offset;
    uint32_t first_name_leaf; // that the filter reads, or NO_ID
    Buffer image;             // for the card: the plan, and then what the offsets point to
} GpuProgram;

// program.c. On failure too, the caller frees the program.
Status gpu_program_make(const Plan *plan, GpuProgram *program, Error *error);
void gpu_program_free(GpuProgram *program);

// Pads the image to where a part may start, and gives that offset.
size_t gpu_program_align(GpuProgram *program);

// pass.c

// Starts the pass of a name or path leaf.
GpuPass gpu_pass_of_leaf(const Plan *plan, uint32_t leaf);

// Whether one automaton can decide both about as fast as either. If so it fills `fused`.
bool gpu_pass_fuse(GpuProgram *program, GpuOperand left, GpuOperand right, bool is_and, GpuPass *fused);

// Chooses the pass's method, and adds what that needs to the image.
void gpu_pass_finish(GpuProgram *program, GpuPass *pass);

// The kernel's arguments, without a place for the outcomes or the ranks of extensions. `image` is the card's copy.
GpuNameMatch gpu_pass_name_match(const GpuProgram *program, const GpuPass *pass, const GpuSnapshot *snapshot,
                                 const void *image);
