#include "search/link_checker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"
#include "fs/opener.h"

bool link_checker_is_needed(const Plan *plan) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (leaf_is_link(plan_leaf(plan, i)))
            return true;
    return false;
}

static Status match_target(LinkChecker *checker, uint32_t index, Text target, bool *matches, Error *error) {
    const Plan *plan = checker->plan;
    const PlanLeaf *leaf = plan_leaf(plan, index);
    if (!(leaf->flags & (LEAF_HAS_CASE | LEAF_IS_REGEX))) {
        checker->key.size = 0;
        text_append_key(&checker->key, target);
        TRY(buffer_status(&checker->key, error));
        target = buffer_text(&checker->key);
    }
    if (!(leaf->flags & (LEAF_IS_GLOB | LEAF_IS_REGEX))) {
        Text text = {plan_at(plan, leaf->text), leaf->text.size};
        bool fits = !(leaf->flags & LEAF_IS_WHOLE) || text.size == target.size;
        *matches = fits && memmem(target.data, target.size, text.data, text.size);
        return STATUS_OK;
    }
    if (!checker->matchers && !(checker->matchers = (ExactMatcher **)calloc(plan_leaf_count(plan), sizeof(void *))))
        return error_no_memory(error);
    if (!checker->matchers[index])
        TRY(exact_matcher_open(plan, leaf, &checker->matchers[index], error));
    return exact_matcher_match(checker->matchers[index], target, matches, error);
}

// 0 or the errno of following the link.
static int follow(int folder, const char *name) {
    struct statx facts;
    return statx(folder, name, AT_STATX_DONT_SYNC, 0, &facts) == 0 ? 0 : errno;
}

static Status decide_in(LinkChecker *checker, int folder, const char *name, uint8_t *leaves, bool *unreadable,
                        Error *error) {
    char target[PATH_MAX];
    ssize_t size = readlinkat(folder, name, target, sizeof target);
    *unreadable = size < 0 && errno != EINVAL;
    for (uint32_t i = 0; size >= 0 && i < plan_leaf_count(checker->plan); i++) {
        const PlanLeaf *leaf = plan_leaf(checker->plan, i);
        bool matches = false;
        if (!leaf_is_link(leaf))
            continue;
        if (leaf->subject == SUBJECT_BROKEN_LINK) {
            int code = follow(folder, name);
            matches = code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
            *unreadable |= code && !matches;
        } else {
            TRY(match_target(checker, i, (Text){target, (size_t)size}, &matches, error));
        }
        leaves[i] = matches;
    }
    return STATUS_OK;
}

Status link_checker_decide(LinkChecker *checker, Text path, uint8_t *leaves, bool *unreadable, Error *error) {
    const char *name = strrchr(path.data, '/') + 1;
    char *above = strndup(path.data, (size_t)(name - path.data));
    if (!above)
        return error_no_memory(error);
    int folder = file_open_long(above, O_PATH | O_DIRECTORY);
    Status status = STATUS_OK;
    *unreadable = true;
    if (folder >= 0)
        status = decide_in(checker, folder, name, leaves, unreadable, error);
    else if (opener_is_exhausted(errno))
        status = error_system(error, errno, "cannot open %s", quoted(above).text);
    file_close(&folder);
    free(above);
    return status;
}

void link_checker_close(LinkChecker *checker) {
    for (uint32_t i = 0; checker->matchers && i < plan_leaf_count(checker->plan); i++)
        exact_matcher_close(checker->matchers[i]);
    free((void *)checker->matchers);
    buffer_free(&checker->key);
}
