// The leaves of a regex say what PCRE2 says. An input is a byte of flags, the pattern, and subjects after NULs.
#include <stdlib.h>

#include "fuzzing.h"
#include "query/leaves.h"
#include "tests/support/naive_patterns.h"
#include "tests/support/plan_runner.h"
#include "tests/support/testing.h"

// Longer subjects only make PCRE2 backtrack for longer.
enum { MAX_SUBJECT = 16 };

static void compare(PlanRunner *runner, const NaiveRegex *naive, Text subject, bool on_path) {
    subject.size = min_u64(subject.size, MAX_SUBJECT);
    if (!on_path && memchr(subject.data, '/', subject.size))
        return;
    int expected = naive_regex_matches(naive, subject);
    REQUIRE(expected < 0 || plan_runner_matches(runner, subject) == expected || runner->gave_up);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const subjects[] = {"a", "Ab", "a_1.S", "/a/b", "é", "aſK\n", "\xff"};
    if (size < 2)
        return 0;
    const char *text = (const char *)data;
    bool on_path = data[0] & 1;
    bool has_case = data[0] & 2;
    Text pattern = {text + 1, strnlen(text + 1, size - 1)};
    NaiveRegex *naive = naive_regex_compile(pattern, has_case);
    Error error;
    Draft draft = {0};
    DraftNode node = NODE_FALSE;
    Text fault;
    Status status = leaves_regex(&draft, pattern, on_path, has_case ? LEAF_HAS_CASE : 0, &node, &fault, &error);
    REQUIRE((status == STATUS_OK) == (naive != NULL));
    if (naive) {
        Plan *plan = NULL;
        REQUIRE_OK(draft_finish(&draft, node, NULL, &plan, &error));
        PlanRunner runner = plan_runner_open(plan);
        for (size_t i = 0; i < COUNT_OF(subjects); i++)
            compare(&runner, naive, text_of(subjects[i]), on_path);
        for (size_t at = 1; at < size; at += strnlen(text + at, size - at) + 1)
            compare(&runner, naive, (Text){text + at, strnlen(text + at, size - at)}, on_path);
        plan_runner_close(&runner);
        free(plan);
    }
    naive_regex_free(naive);
    draft_free(&draft);
    return 0;
}
