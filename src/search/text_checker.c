#include "search/text_checker.h"

#include <stdlib.h>

void text_checker_assume(const TextChecker *checker, uint8_t value, uint8_t *leaves) {
    for (uint32_t leaf = 0; leaf < plan_leaf_count(checker->plan); leaf++)
        if (leaf_reads_text(plan_leaf(checker->plan, leaf)))
            leaves[leaf] = value;
}

Status text_checker_decide(TextChecker *checker, uint8_t *leaves, Error *error) {
    const Plan *plan = checker->plan;
    if (!checker->matchers && !(checker->matchers = (TextMatcher **)calloc(plan_leaf_count(plan), sizeof(void *))))
        return error_no_memory(error);
    for (uint32_t leaf = 0; leaf < plan_leaf_count(plan); leaf++) {
        if (!leaf_reads_text(plan_leaf(plan, leaf)))
            continue;
        if (!checker->matchers[leaf])
            TRY(text_matcher_open(plan, plan_leaf(plan, leaf), &checker->matchers[leaf], error));
        TextScan scan;
        TRY(text_matcher_scan(checker->matchers[leaf], buffer_text(&checker->document.text), &scan, error));
        leaves[leaf] = scan.found;
    }
    return STATUS_OK;
}

void text_checker_close(TextChecker *checker) {
    for (uint32_t leaf = 0; checker->matchers && leaf < plan_leaf_count(checker->plan); leaf++)
        text_matcher_close(checker->matchers[leaf]);
    free((void *)checker->matchers);
    extractor_close(&checker->extractor);
    segment_cursor_free(&checker->cursor);
    document_free(&checker->document);
}
