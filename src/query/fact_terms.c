// Terms on what is known of an entry besides its name: type, place, size, times, owner and mode.
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/owner.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "index-format/entry.h"
#include "query/term.h"
#include "query/values.h"

enum { ALL_PERMISSIONS = 07777, ANY_EXECUTE = 0111 };

static DraftNode has_type(Draft *draft, EntryType type) {
    return draft_bits(draft, COLUMN_FLAGS, ENTRY_TYPE_MASK, type, true);
}

const char *term_type_name(size_t index) {
    return index < TYPE_COUNT ? type_name((EntryType)index) : NULL;
}

static Status read_type(const Term *term, Text item, void *context, DraftNode *node) {
    static const char *const other_names[TYPE_COUNT][3] = {
        [TYPE_FILE] = {"f"},
        [TYPE_DIR] = {"d", "folder", "directory"},
        [TYPE_LINK] = {"l", "symlink"},
        [TYPE_FIFO] = {"p", "pipe"},
        [TYPE_SOCKET] = {"s"},
        [TYPE_BLOCK] = {"b"},
        [TYPE_CHAR] = {"c"},
    };
    (void)context;
    for (EntryType type = 0; type < TYPE_COUNT; type++) {
        bool named = term_is_word(item, type_name(type));
        for (size_t i = 0; i < COUNT_OF(other_names[type]) && other_names[type][i]; i++)
            named |= term_is_word(item, other_names[type][i]);
        if (named) {
            *node = has_type(term->draft, type);
            return STATUS_OK;
        }
    }
    const char *instead = query_kind_of(item.data, item.size) ? ", or ext: for an extension" : "";
    for (size_t i = 0; term_kind_name(i); i++)
        instead = term_is_word(item, term_kind_name(i)) ? ", or kind: for a kind of file" : instead;
    return term_fail(term, item, "%s is not a type; use file, dir, link, fifo, socket, block or char%s",
                     quoted_text(item).text, instead);
}

Status term_read_types(const Term *term, DraftNode *node) {
    return term_read_list(term, ",", read_type, NULL, node);
}

DraftNode term_link_leaf(const Term *term, LeafSubject subject, unsigned flags, Text pattern) {
    DraftNode is_link = has_type(term->draft, TYPE_LINK);
    if (!pattern.size)
        return flags & LEAF_IS_WHOLE ? NODE_FALSE : is_link;
    DraftLeaf leaf = {LEAF_CONTENT, subject, .flags = flags, .text = pattern};
    return draft_and(term->draft, is_link, draft_leaf(term->draft, &leaf));
}

typedef enum {
    STATE_EMPTY,
    STATE_EXEC,
    STATE_HIDDEN,
    STATE_IGNORED,
    STATE_CLUTTER,
    STATE_BROKEN,
    STATE_MEMBER,
    STATE_OFFLINE,
    STATE_COUNT
} State;

static const struct {
    const char *name;
    int64_t flag;
} states[STATE_COUNT] = {
    [STATE_EMPTY] = {"empty", ENTRY_EMPTY},
    [STATE_EXEC] = {"exec"},
    [STATE_HIDDEN] = {"hidden", ENTRY_HIDDEN},
    [STATE_MEMBER] = {"member", ENTRY_MEMBER},
    [STATE_OFFLINE] = {"offline"},
    [STATE_IGNORED] = {"ignored", ENTRY_IGNORED},
    [STATE_CLUTTER] = {"clutter", ENTRY_CLUTTER},
    [STATE_BROKEN] = {"broken"},
};

const char *term_state_name(size_t index) {
    return index < STATE_COUNT ? states[index].name : NULL;
}

const char *term_flag_name(int64_t flag) {
    for (State state = 0; state < STATE_COUNT; state++)
        if (states[state].flag == flag)
            return states[state].name;
    return "flagged";
}

static Status read_state(const Term *term, Text item, void *context, DraftNode *node) {
    (void)context;
    Draft *draft = term->draft;
    State state = 0;
    while (state < STATE_COUNT && !term_is_word(item, states[state].name))
        state++;
    if (state == STATE_COUNT)
        return term_fail(term, item,
                         "is: does not know %s; use empty, exec, hidden, ignored, clutter, broken, member or offline",
                         quoted_text(item).text);
    if (state == STATE_EXEC) {
        DraftNode is_file = has_type(draft, TYPE_FILE);
        *node = draft_and(draft, is_file, draft_bits(draft, COLUMN_MODE, ANY_EXECUTE, 0, false));
    } else if (state == STATE_BROKEN) {
        *node = term_link_leaf(term, SUBJECT_BROKEN_LINK, 0, item);
    } else if (state == STATE_OFFLINE) {
        *node = draft_leaf(draft, &(DraftLeaf){LEAF_OFFLINE});
    } else {
        *node = draft_bits(draft, COLUMN_FLAGS, states[state].flag, states[state].flag, true);
    }
    return STATUS_OK;
}

Status term_read_states(const Term *term, DraftNode *node) {
    return term_read_list(term, ",", read_state, NULL, node);
}

// As an imported list may hold them: C:, C:\Users or \\server\share, unless a local file has that name.
static bool is_foreign_path(const char *path) {
    bool has_drive = (uint8_t)(ascii_fold((uint8_t)path[0]) - 'a') < 26 && path[1] == ':' && strchr("/\\", path[2]);
    return (has_drive || !strncmp(path, "\\\\", 2) || !strncmp(path, "s3://", 5)) && access(path, F_OK) != 0;
}

static Status read_folder(const Term *term, LeafKind kind, DraftNode *node) {
    Buffer folder = {0};
    Status status = STATUS_OK;
    if (is_foreign_path(term->value.data)) {
        for (const char *byte = term->value.data; *byte; byte++)
            buffer_append_byte(&folder, *byte == '\\' ? '/' : *byte);
        while (folder.size > 1 && folder.data[folder.size - 1] == '/')
            folder.size--;
    } else if (term->options->for_hosts && strchr("/~", term->value.data[0])) {
        buffer_append_text(&folder, term->value);
    } else {
        status = file_append_resolved(&folder, term->value.data, term->error);
    }
    if (status == STATUS_OK)
        status = buffer_status(&folder, term->error);
    if (status == STATUS_OK)
        *node = draft_leaf(term->draft, &(DraftLeaf){kind, .text = buffer_text(&folder)});
    buffer_free(&folder);
    return status;
}

Status term_read_beneath(const Term *term, DraftNode *node) {
    return read_folder(term, LEAF_BENEATH, node);
}

Status term_read_children(const Term *term, DraftNode *node) {
    return read_folder(term, LEAF_CHILD, node);
}

// Every known value.
static const Extent everything = {VALUE_UNKNOWN + 1, INT64_MAX, false};

static Status read_value(const Term *term, ValueReader *read, Text text, Extent *extent) {
    return term_place(term, text, read(text, term->now, extent, term->error));
}

static Status read_range(const Term *term, ValueReader *read, const char *dots, Extent *range) {
    Text value = term->value;
    Text left = {value.data, (size_t)(dots - value.data)};
    Text right = {dots + 2, value.size - left.size - 2};
    if (!left.size && !right.size)
        return term_fail(term, value, "the range needs at least one end");
    Extent from = everything;
    Extent to = everything;
    if (left.size)
        TRY(read_value(term, read, left, &from));
    if (right.size)
        TRY(read_value(term, read, right, &to));
    // A range of ages runs back in time. One with a date at either end runs forward.
    bool of_ages = (!left.size || from.is_age) && (!right.size || to.is_age);
    Extent earlier = of_ages ? to : from;
    Extent later = of_ages ? from : to;
    if (earlier.first > later.last && (earlier.last > later.last || earlier.first > later.first))
        return term_fail(term, value, "the range runs backwards; swap its ends");
    *range = (Extent){earlier.first, later.last, false};
    return STATUS_OK;
}

static Status read_comparison(const Term *term, ValueReader *read, Extent *range) {
    const char *sign = term->value.data;
    bool ordering = sign[0] == '<' || sign[0] == '>';
    bool or_equal = sign[ordering] == '=';
    Text text = {sign + ordering + or_equal, term->value.size - ordering - or_equal};
    if (!text.size)
        return term_fail(term, term->value, "a value must follow %s, with no space", quoted(sign).text);
    Extent extent = {0};
    TRY(read_value(term, read, text, &extent));
    *range = everything;
    if (!ordering && !extent.is_age)
        *range = (Extent){extent.first < extent.last ? extent.first : extent.last, extent.last, false};
    else if ((sign[0] == '>') != extent.is_age)
        range->first = or_equal ? extent.first : extent.last + 1;
    else
        range->last = or_equal ? extent.last : extent.first - 1;
    return STATUS_OK;
}

static Status read_extent(const Term *term, ValueReader *read, Extent *range) {
    const char *dots = strstr(term->value.data, "..");
    return dots ? read_range(term, read, dots, range) : read_comparison(term, read, range);
}

Status term_read_column(const Term *term, DraftNode *node) {
    static ValueReader *const readers[] = {
        [VALUES_BYTES] = value_read_size, [VALUES_TIME] = value_read_time, [VALUES_NUMBER] = value_read_amount};
    Column column = column_named(term->field);
    assert(column < COLUMN_COUNT && column_table[column].kind != VALUES_BITS);
    Extent range = {0};
    TRY(read_extent(term, column == COLUMN_DEPTH ? value_read_count : readers[column_table[column].kind], &range));
    *node = draft_range(term->draft, column, range.first, range.last);
    return STATUS_OK;
}

// Some file systems use all 64 bits, and the column holds the upper half as negative values.
Status term_read_inode(const Term *term, DraftNode *node) {
    const char *digits = term->value.data + (term->value.data[0] == '=');
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(digits, &end, 10);
    if (ascii_is_digit((uint8_t)*digits) && !*end && !errno && (int64_t)number != VALUE_UNKNOWN) {
        *node = draft_range(term->draft, COLUMN_INODE, (int64_t)number, (int64_t)number);
        return STATUS_OK;
    }
    Extent range = {0};
    TRY(read_extent(term, value_read_amount, &range));
    *node = draft_range(term->draft, COLUMN_INODE, range.first < 0 ? 0 : range.first, range.last);
    if (range.last == INT64_MAX)
        *node = draft_or(term->draft, *node, draft_range(term->draft, COLUMN_INODE, everything.first, -1));
    return STATUS_OK;
}

// The leaf keeps the name, which another host or an imported list may give to another number.
static Status read_owner(const Term *term, Text item, void *context, DraftNode *node) {
    const QueryOptions *options = term->options;
    Column column = *(const Column *)context;
    Extent number = {0};
    if (value_read_count(item, 0, &number, term->error) == STATUS_OK) {
        *node = draft_range(term->draft, column, number.first, number.first);
        return STATUS_OK;
    }
    int64_t id = OWNER_UNKNOWN;
    const char *name = arena_copy(&term->draft->arena, item);
    if (!name)
        return error_no_memory(term->error);
    if (!options->for_hosts)
        TRY(owner_find(name, column == COLUMN_GROUP, &id, term->error));
    if (id == OWNER_UNKNOWN && !options->for_hosts &&
        !(options->is_listed_owner && options->is_listed_owner(options->store, column, item)))
        return term_fail(term, item, "there is no %s %s on this machine; a number works too", term->field,
                         quoted_text(item).text);
    id = id == OWNER_UNKNOWN ? PLAN_NO_OWNER : id;
    *node = draft_leaf(term->draft, &(DraftLeaf){LEAF_RANGE, .column = column, .text = item, .low = id, .high = id});
    return STATUS_OK;
}

Status term_read_users(const Term *term, DraftNode *node) {
    return term_read_list(term, ",", read_owner, &(Column){COLUMN_USER}, node);
}

Status term_read_groups(const Term *term, DraftNode *node) {
    return term_read_list(term, ",", read_owner, &(Column){COLUMN_GROUP}, node);
}

Status term_read_permissions(const Term *term, DraftNode *node) {
    char sign = term->value.data[0];
    bool is_signed = sign == '-' || sign == '/';
    Text text = {term->value.data + is_signed, term->value.size - is_signed};
    int64_t bits = 0;
    TRY(term_place(term, text, value_read_permissions(text, &bits, term->error)));
    // As in find, any of no bits is no condition.
    if (sign == '/' && bits)
        *node = draft_bits(term->draft, COLUMN_MODE, bits, 0, false);
    else
        *node = draft_bits(term->draft, COLUMN_MODE, is_signed ? bits : ALL_PERMISSIONS, bits, true);
    return STATUS_OK;
}
