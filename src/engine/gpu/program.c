// The plan's postfix program becomes a tree whose ANDs and ORs take any number of operands. Among siblings, from the
// bottom up:
//  - name leaves that read the same subject fuse into one automaton, and so do path leaves;
//  - the bitmaps of the name leaves that remain are joined, so that an entry looks its name up once.
// Implied leaves are dropped. They spare the CPU some reading, but the card reads everything anyway.
#include "engine/gpu/program.h"

#include <assert.h>
#include <stdlib.h>

enum { PART_ALIGNMENT = 16 };

typedef struct ProgramNode {
    uint16_t step; // a leaf, STEP_TRUE, STEP_AND or STEP_OR
    bool negated;
    bool joinable; // a name leaf whose bitmap nothing else reads
    uint32_t pass; // that may still be fused, or NO_ID
    struct ProgramNode *first;
    struct ProgramNode *next;
} ProgramNode;

typedef struct {
    GpuProgram *program;
    ProgramNode *nodes; // by step
    uint32_t *uses;     // by leaf
    Buffer steps;
    uint32_t deepest;
} Rewriter;

static ProgramNode leaf_node(Rewriter *rewriter, uint16_t step) {
    GpuProgram *program = rewriter->program;
    const PlanLeaf *leaf = step < STEP_TRUE ? plan_leaf(program->plan, step) : NULL;
    if (!leaf || leaf->flags & LEAF_IS_IMPLIED)
        return (ProgramNode){STEP_TRUE, step == STEP_FALSE, .pass = NO_ID};
    ProgramNode node = {step, .pass = NO_ID};
    if (!leaf_is_name(leaf) && !leaf_is_path(leaf))
        return node;
    if (rewriter->uses[step] == 1) {
        node.joinable = leaf_is_name(leaf);
        node.pass = (uint32_t)program->pass_count;
    }
    if (rewriter->uses[step])
        program->passes[program->pass_count++] = gpu_pass_of_leaf(program->plan, step);
    rewriter->uses[step] = 0;
    return node;
}

// An operand with the same operator gives its own operands instead.
static void adopt(ProgramNode *parent, ProgramNode *child) {
    ProgramNode **end = &parent->first;
    while (*end)
        end = &(*end)->next;
    *end = child->step == parent->step && !child->negated ? child->first : child;
}

static ProgramNode *read_program(Rewriter *rewriter) {
    const Plan *plan = rewriter->program->plan;
    const uint16_t *steps = plan_steps(plan);
    for (uint32_t at = 0; at < plan_step_count(plan); at++)
        if (steps[at] < STEP_TRUE)
            rewriter->uses[steps[at]]++;
    ProgramNode *stack[PLAN_MAX_STACK] = {0};
    size_t depth = 0;
    for (uint32_t at = 0; at < plan_step_count(plan); at++) {
        ProgramNode *node = &rewriter->nodes[at];
        if (steps[at] == STEP_NOT) {
            assert(depth >= 1);
            stack[depth - 1]->negated ^= true;
        } else if (steps[at] == STEP_AND || steps[at] == STEP_OR) {
            assert(depth >= 2);
            *node = (ProgramNode){steps[at], .pass = NO_ID};
            adopt(node, stack[depth - 2]);
            adopt(node, stack[--depth]);
            stack[depth - 1] = node;
        } else {
            *node = leaf_node(rewriter, steps[at]);
            stack[depth++] = node;
        }
    }
    assert(depth == 1);
    return stack[0];
}

// Each of these takes `other` into `kept`, if it can.
typedef bool NodeMerge(GpuProgram *program, ProgramNode *kept, const ProgramNode *other, bool is_and);

static bool fuse(GpuProgram *program, ProgramNode *kept, const ProgramNode *other, bool is_and) {
    if (kept->pass == NO_ID || other->pass == NO_ID ||
        !gpu_pass_fuse(program, (GpuOperand){kept->pass, kept->negated}, (GpuOperand){other->pass, other->negated},
                       is_and, &program->passes[program->pass_count]))
        return false;
    program->passes[kept->pass].absorbed = program->passes[other->pass].absorbed = true;
    kept->pass = (uint32_t)program->pass_count++;
    kept->negated = false;
    return true;
}

static bool join(GpuProgram *program, ProgramNode *kept, const ProgramNode *other, bool is_and) {
    if (!kept->joinable || !other->joinable)
        return false;
    program->joins[program->join_count++] = (GpuJoin){kept->step, other->step, kept->negated, other->negated, is_and};
    kept->pass = NO_ID;
    kept->negated = false;
    return true;
}

// Each operand is offered to the one before it that can take part. Operands stand in order of kind, so that finds
// nearly all that trying every pair would.
static void merge_operands(GpuProgram *program, ProgramNode *node, NodeMerge *merge) {
    enum { CANDIDATES = 3 };
    ProgramNode *candidates[CANDIDATES] = {0};
    for (ProgramNode **link = &node->first; *link;) {
        ProgramNode *operand = *link;
        bool merged = false;
        for (size_t i = 0; i < CANDIDATES && candidates[i] && !merged; i++)
            merged = merge(program, candidates[i], operand, node->step == STEP_AND);
        if (merged) {
            *link = operand->next;
            continue;
        }
        link = &operand->next;
        if (merge == join ? operand->joinable : operand->pass != NO_ID) {
            memmove((void *)(candidates + 1), (void *)candidates, (CANDIDATES - 1) * sizeof *candidates);
            candidates[0] = operand;
        }
    }
}

static void replace(ProgramNode *node, ProgramNode with) {
    with.negated ^= node->negated;
    with.next = node->next;
    *node = with;
}

static void simplify(GpuProgram *program, ProgramNode *node) {
    if (!node->first)
        return;
    bool is_and = node->step == STEP_AND;
    bool decided = false;
    for (ProgramNode **link = &node->first; *link;) {
        ProgramNode *operand = *link;
        simplify(program, operand);
        decided |= operand->step == STEP_TRUE && operand->negated == is_and;
        if (operand->step == STEP_TRUE)
            *link = operand->next;
        else
            link = &operand->next;
    }
    if (decided || !node->first) {
        replace(node, (ProgramNode){STEP_TRUE, decided == is_and, .pass = NO_ID});
        return;
    }
    merge_operands(program, node, fuse);
    merge_operands(program, node, join);
    if (!node->first->next)
        replace(node, *node->first);
}

static void add_step(Rewriter *rewriter, uint16_t step) {
    buffer_append(&rewriter->steps, &step, sizeof step);
}

// A path's bitmap is by entry, so it costs the filter least, and spares the other operands some reading.
static void write_steps(Rewriter *rewriter, const ProgramNode *node, uint32_t depth) {
    GpuProgram *program = rewriter->program;
    rewriter->deepest = (uint32_t)max_u64(rewriter->deepest, depth + 1);
    if (!node->first)
        add_step(rewriter, node->step);
    if (node->step < STEP_TRUE && program->first_name_leaf == NO_ID &&
        leaf_is_name(plan_leaf(program->plan, node->step)))
        program->first_name_leaf = node->step;
    bool has_value = false;
    for (int round = 0; round < 2; round++) {
        for (const ProgramNode *operand = node->first; operand; operand = operand->next) {
            bool is_path = operand->step < STEP_TRUE && leaf_is_path(plan_leaf(program->plan, operand->step));
            if (is_path != (round == 0))
                continue;
            write_steps(rewriter, operand, depth + has_value);
            if (has_value)
                add_step(rewriter, node->step);
            has_value = true;
        }
    }
    if (node->negated)
        add_step(rewriter, STEP_NOT);
}

size_t gpu_program_align(GpuProgram *program) {
    buffer_append_zeros(&program->image, -program->image.size % PART_ALIGNMENT);
    return program->image.size;
}

static Status rewrite(Rewriter *rewriter, Error *error) {
    GpuProgram *program = rewriter->program;
    buffer_append(&program->image, program->plan, program->plan->size);
    ProgramNode *root = read_program(rewriter);
    simplify(program, root);
    write_steps(rewriter, root, 0);
    TRY(buffer_status(&rewriter->steps, error));
    if (rewriter->deepest > PLAN_MAX_STACK)
        return error_set(error, STATUS_UNAVAILABLE, "the query is nested too deeply for the GPU");
    program->steps_offset = gpu_program_align(program);
    program->step_count = (uint32_t)(rewriter->steps.size / sizeof(uint16_t));
    buffer_append_text(&program->image, buffer_text(&rewriter->steps));
    for (GpuPass *pass = program->passes; pass < program->passes + program->pass_count; pass++)
        if (!pass->absorbed)
            gpu_pass_finish(program, pass);
    return buffer_status(&program->image, error);
}

Status gpu_program_make(const Plan *plan, GpuProgram *program, Error *error) {
    size_t leaves = plan_leaf_count(plan) + 1;
    *program = (GpuProgram){plan, .first_name_leaf = NO_ID};
    program->passes = calloc(2 * leaves, sizeof *program->passes);
    program->joins = calloc(leaves, sizeof *program->joins);
    Rewriter rewriter = {program, calloc(plan_step_count(plan), sizeof(ProgramNode)), calloc(leaves, sizeof(uint32_t))};
    bool has_memory = program->passes && program->joins && rewriter.nodes && rewriter.uses;
    Status status = has_memory ? rewrite(&rewriter, error) : error_no_memory(error);
    free(rewriter.nodes);
    free(rewriter.uses);
    buffer_free(&rewriter.steps);
    return status;
}

void gpu_program_free(GpuProgram *program) {
    for (size_t i = 0; i < program->pass_count; i++) {
        buffer_free(&program->passes[i].automaton);
        buffer_free(&program->passes[i].required);
    }
    free(program->passes);
    free(program->joins);
    buffer_free(&program->image);
}
