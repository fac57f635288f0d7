// Totals by group, as engines are asked for them. Both engines compile this header.
#pragma once

#include "index-format/layout.h"

enum { GROUP_MAX_KEYS = 3 };

// How an entry gets one of its keys. Where the column's value is unknown, the key is VALUE_UNKNOWN.
typedef enum {
    AXIS_VALUE,     // the column's value
    AXIS_CLASS,     // group_class() of that
    AXIS_TYPE,      // its EntryType
    AXIS_EXTENSION, // the rank of its name's extension
    AXIS_FOLDER,    // the id of its ancestor at `depth`, or of its parent if that is higher; NO_ID for a top entry
    AXIS_KIND_COUNT,
} GroupAxisKind;

typedef struct {
    uint32_t kind;   // GroupAxisKind
    uint32_t column; // Column, one of the entries'
    uint32_t depth;
    IdRange bounds; // for AXIS_CLASS: the part of the request's that is its own, which ascends
} GroupAxis;

// The most bytes or the highest count first, and then by ascending keys.
typedef enum { GROUP_BY_BYTES, GROUP_BY_COUNT, GROUP_BY_LABEL, GROUP_ORDER_COUNT } GroupOrder;

// The part of a request that has no pointer.
typedef struct {
    GroupAxis axes[GROUP_MAX_KEYS];
    uint32_t axis_count;
    uint32_t usage; // see group_counts()
    uint32_t order; // GroupOrder; engines know no labels, so with GROUP_BY_LABEL there is no limit
    uint32_t limit; // only this many of the first groups are wanted; UINT32_MAX for all
    uint32_t bound_count;
} GroupShape;

typedef struct {
    GroupShape shape;
    const int64_t *bounds;
} GroupRequest;

// Keys past the request's axes are 0.
typedef struct {
    int64_t keys[GROUP_MAX_KEYS];
    uint64_t count;
    uint64_t bytes; // of the known sizes
} Group;

// Whether groups count an entry with these flags. A folder's size is that of other entries, so it never counts.
SHARED_INLINE bool group_counts(const GroupShape *shape, uint32_t flags) {
    return (flags & ENTRY_TYPE_MASK) != TYPE_DIR && !(flags & (shape->usage ? ENTRY_MEMBER | ENTRY_REPEAT : 0));
}

SHARED_INLINE Column group_bytes_column(const GroupShape *shape) {
    return shape->usage ? COLUMN_ALLOCATED : COLUMN_SIZE;
}

// The number of `bounds` that are not above `value`. It has no branch that values in no order would mispredict.
SHARED_INLINE int64_t group_class(const int64_t *bounds, uint32_t count, int64_t value) {
    uint32_t reached = 0;
    for (uint32_t left = count; left; left /= 2)
        reached += (left - left / 2) & -(uint32_t)(bounds[reached + (left - 1) / 2] <= value);
    return value == VALUE_UNKNOWN ? VALUE_UNKNOWN : (int64_t)reached;
}
