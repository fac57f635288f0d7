#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "tests/support/testing.h"

enum { WIDTH = 5, TASKS = 50 };

typedef struct {
    Pool *pool;
    int runs[TASKS];
    int busy[WIDTH];
    int faults;
} Tally;

static void count_task(void *context, size_t task, unsigned worker) {
    Tally *tally = context;
    if (worker >= WIDTH || __atomic_exchange_n(&tally->busy[worker], 1, __ATOMIC_SEQ_CST)) {
        __atomic_store_n(&tally->faults, 1, __ATOMIC_SEQ_CST);
        return;
    }
    tally->runs[task]++;
    sched_yield();
    __atomic_store_n(&tally->busy[worker], 0, __ATOMIC_SEQ_CST);
}

static void *run_loops(void *context) {
    Tally *tally = context;
    for (size_t count = 0; count <= TASKS; count++)
        pool_run(tally->pool, count, count_task, tally);
    return NULL;
}

static void every_task_runs_once_also_when_callers_share_a_pool(void **state) {
    (void)state;
    Pool *pool = pool_create(WIDTH);
    Tally tallies[] = {{pool}, {pool}, {pool}, {NULL}};
    pthread_t threads[COUNT_OF(tallies)];
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        REQUIRE(thread_start(&threads[i], run_loops, &tallies[i]));
    for (size_t i = 0; i < COUNT_OF(tallies); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(tallies[i].faults, 0);
        for (int task = 0; task < TASKS; task++)
            assert_int_equal(tallies[i].runs[task], TASKS - task);
    }
    pool_destroy(pool);
}

typedef struct {
    size_t failing; // this task and all later ones
    Cancel cancel;
    size_t cancelling;
    int started;
} Trial;

static Status try_task(void *context, size_t task, unsigned worker, Error *error) {
    Trial *trial = context;
    __atomic_fetch_add(&trial->started, 1, __ATOMIC_SEQ_CST);
    if (worker >= 2)
        return error_set(error, STATUS_FAILED, "too many workers");
    if (task >= trial->cancelling)
        cancel_request(&trial->cancel);
    sched_yield();
    return task >= trial->failing ? error_set(error, STATUS_DAMAGED, "task failed") : STATUS_OK;
}

static void *wait_at(void *barrier) {
    pthread_barrier_wait(barrier);
    return NULL;
}

static void a_new_thread_may_run_on_all_the_cores_of_its_creator(void **state) {
    (void)state;
    cpu_set_t before, after, of_thread;
    pthread_barrier_t barrier;
    pthread_t thread;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0 && pthread_barrier_init(&barrier, NULL, 2) == 0);
    REQUIRE(thread_start(&thread, wait_at, &barrier));
    REQUIRE(pthread_getaffinity_np(thread, sizeof of_thread, &of_thread) == 0);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&barrier);
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0);
    assert_true(CPU_EQUAL(&of_thread, &before) && CPU_EQUAL(&after, &before));
}

static void a_failure_or_a_cancellation_ends_a_loop(void **state) {
    (void)state;
    static const struct {
        size_t failing, cancelling;
        Status status;
        int fewest, most;
    } rows[] = {{TASKS, TASKS, STATUS_OK, TASKS, TASKS},
                {10, TASKS, STATUS_DAMAGED, 11, 12},
                {TASKS, 10, STATUS_CANCELLED, 11, 12}};
    Pool *pool = pool_create(WIDTH);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Trial trial = {.failing = rows[i].failing, .cancelling = rows[i].cancelling};
        Error error = {0};
        assert_int_equal(pool_try(pool, &(PoolJob){TASKS, try_task, &trial, &trial.cancel, 2}, &error), rows[i].status);
        assert_int_equal(error.status, rows[i].status);
        assert_in_range(trial.started, rows[i].fewest, rows[i].most);
    }
    pool_destroy(pool);
}

static void paths_are_resolved_as_far_as_they_exist(void **state) {
    (void)state;
    static const char *const rows[][2] = {{".", ""},
                                          {"link", "/real"},
                                          {"link/gone//./x/", "/real/gone/x"},
                                          {"gone/../other", "/other"},
                                          {"~", "/real"},
                                          {"~/a", "/real/a"},
                                          {"~a", "/~a"}};
    Error error;
    char *folder = test_folder_create();
    REQUIRE(chdir(folder) == 0 && mkdir("real", 0700) == 0 && symlink("real", "link") == 0);
    char *here = getcwd(NULL, 0);
    Buffer path = {0};
    buffer_printf(&path, "%s/link", here);
    setenv("HOME", buffer_string(&path), 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        path.size = 0;
        REQUIRE_OK(file_append_resolved(&path, rows[i][0], &error));
        assert_true(file_is_within(buffer_string(&path), here));
        assert_string_equal(buffer_string(&path) + strlen(here), rows[i][1]);
    }
    path.size = 0;
    REQUIRE_OK(file_append_resolved(&path, "/../", &error));
    assert_string_equal(buffer_string(&path), "/");
    assert_true(file_is_within("/ab", "/") && !file_is_within("/ab", "/a"));
    REQUIRE(chdir("/") == 0);
    buffer_free(&path);
    free(here);
    test_folder_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_also_when_callers_share_a_pool),
        cmocka_unit_test(a_new_thread_may_run_on_all_the_cores_of_its_creator),
        cmocka_unit_test(a_failure_or_a_cancellation_ends_a_loop),
        cmocka_unit_test(paths_are_resolved_as_far_as_they_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
