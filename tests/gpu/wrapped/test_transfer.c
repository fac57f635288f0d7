// Both transfer modes and every failure on the way, with the module's own runtime calls but no card. This is the only
// test of managed memory, which can hang a card that is shared.
#include <stdlib.h>

#include "cuda/runtime.h"
#include "engine/gpu/private.h"
#include "tests/gpu/sample.h"
#include "tests/gpu/wrapped/fake_cuda.h"
#include "tests/support/testing.h"

static void check_nothing(GpuStream *stream, const GpuCheck *check) {
    (void)check;
    if (stream->error == cudaSuccess)
        stream->error = fake_cuda_call("kernel");
}

static void read_nothing(GpuStream *stream, const GpuRead *read) {
    (void)read;
    if (stream->error == cudaSuccess)
        stream->error = fake_cuda_call("trial");
}

static const GpuKernels kernels = {.check = check_nothing, .read = read_nothing};
static const GpuModule module = {GPU_MODULE_VERSION, WARPFIND_VERSION, &gpu_runtime, &kernels};

static int set_up(void **state) {
    *state = sample_snapshot((SampleShape){1, 24000, "/mnt/top", 4});
    return 0;
}

static int tear_down(void **state) {
    snapshot_close(*state);
    fake_cuda_reset();
    return 0;
}

static void require_section(const Snapshot *snapshot, Section section, const void *resident) {
    REQUIRE(memcmp(resident, snapshot_section(snapshot, section, NULL), snapshot_section_size(snapshot, section)) == 0);
}

// Opens, loads, compares what arrived, and closes. Nothing may stay behind, whatever happens.
static Status load(const Snapshot *snapshot, GpuOptions options, const FakeCuda *fake, Error *error) {
    Engine *engine = NULL;
    Status status = gpu_engine_open_module(&module, &options, NULL, &engine, error);
    if (status == STATUS_OK) {
        status = gpu_engine_load(engine, snapshot, error);
        assert_int_equal(gpu_engine_holds(engine, snapshot), status == STATUS_OK);
        if (status == STATUS_OK) {
            const GpuSnapshot *view = &((GpuEngine *)engine)->residents->view;
            require_section(snapshot, SECTION_NAME_BYTES, view->name_bytes);
            require_section(snapshot, SECTION_ENTRY_NAMES, view->entry_names);
            require_section(snapshot, SECTION_ENTRY_PARENTS, view->entry_parents);
            require_section(snapshot, SECTION_FOLDERS, view->folders);
            require_section(snapshot, column_codes_section(COLUMN_DEPTH), view->columns[COLUMN_DEPTH].codes);
        }
        engine->table->close(engine);
    }
    assert_int_equal(fake->held, 0);
    return status;
}

static bool called(FakeCuda *fake, const char *calls) {
    return strstr(buffer_string(&fake->log), calls) != NULL;
}

static void unified_memory_is_advised_and_moved_before_the_first_kernel(void **state) {
    Error error;
    FakeCuda *fake = fake_cuda_reset();
    REQUIRE_OK(load(*state, (GpuOptions){TRANSFER_UNIFIED}, fake, &error));
    assert_string_equal(buffer_string(&fake->log), "version properties attribute stream attribute stream "
                                                   "malloc fill trial wait "
                                                   "room managed advise prefetch wait fill kernel download wait ");
}

static void the_default_is_the_ring_and_takes_no_managed_memory(void **state) {
    Error error;
    FakeCuda *fake = fake_cuda_reset();
    unsetenv("WARPFIND_GPU_STAGING");
    REQUIRE_OK(load(*state, (GpuOptions){0}, fake, &error));
    assert_true(called(fake, "ring wait upload"));
    assert_false(called(fake, "managed") || called(fake, "pin"));
}

static void the_mapping_can_be_pinned_in_place(void **state) {
    Error error;
    FakeCuda *fake = fake_cuda_reset();
    setenv("WARPFIND_GPU_STAGING", "0", 1);
    REQUIRE_OK(load(*state, (GpuOptions){0}, fake, &error));
    assert_true(called(fake, "pin wait upload"));
    assert_false(called(fake, "managed") || called(fake, "ring"));
}

static void a_refused_pin_falls_to_the_ring(void **state) {
    Error error;
    FakeCuda *fake = fake_cuda_reset();
    setenv("WARPFIND_GPU_STAGING", "0", 1);
    fake->refuses_pinning = true;
    REQUIRE_OK(load(*state, (GpuOptions){0}, fake, &error));
    assert_true(called(fake, "pin ring wait upload"));
}

static void too_large_a_snapshot_is_refused_before_any_allocation(void **state) {
    Error error;
    size_t needed = gpu_resident_size(*state) + gpu_resident_reserve(*state);
    for (int kind = 0; kind < 8; kind++) {
        GpuOptions options = {kind & 1 ? TRANSFER_UNIFIED : TRANSFER_PINNED};
        bool fits = kind & 2;
        FakeCuda *fake = fake_cuda_reset();
        if (kind & 4)
            fake->memory_free = needed - !fits;
        else
            options.memory_limit = needed - !fits;
        assert_int_equal(load(*state, options, fake, &error), fits ? STATUS_OK : STATUS_UNAVAILABLE);
        assert_int_equal(called(fake, "room managed") || called(fake, "room malloc"), fits);
        assert_true(fits || strstr(error.message, "too little GPU memory"));
    }
}

// Memory is asked for twice, and a pin has the ring behind it.
static bool is_made_good(const char *call) {
    return strstr("room malloc managed pin", call) != NULL;
}

static void each_failure_makes_the_gpu_unavailable_and_leaves_nothing(void **state) {
    setenv("WARPFIND_GPU_STAGING", "0", 1);
    for (int mode = 0; mode < 3; mode++) {
        for (int failing = 1;; failing++) {
            Error error;
            FakeCuda *fake = fake_cuda_reset();
            fake->failing_call = failing;
            fake->refuses_pinning = mode == 1;
            Status status = load(*state, (GpuOptions){mode == 2 ? TRANSFER_UNIFIED : TRANSFER_PINNED}, fake, &error);
            bool has_started = called(fake, "trial");
            assert_int_equal(status, !fake->failed || (has_started && is_made_good(fake->failed)) ? STATUS_OK
                                                                                                  : STATUS_UNAVAILABLE);
            if (!fake->failed)
                break;
            assert_true(status == STATUS_OK || failing == 1 || strstr(error.message, "planted failure"));
        }
    }
}

static void a_flipped_bit_never_reaches_a_kernel(void **state) {
    const Snapshot *sound = *state;
    const char *names = snapshot_section(sound, SECTION_NAME_BYTES, NULL);
    char flipped = (char)(names[70000] ^ 1);
    for (GpuTransfer transfer = TRANSFER_PINNED; transfer <= TRANSFER_UNIFIED; transfer++) {
        Error error;
        Snapshot *damaged = sample_alter(sound, SECTION_NAME_BYTES, 70000, &flipped, 1, false);
        FakeCuda *fake = fake_cuda_reset();
        assert_int_equal(load(damaged, (GpuOptions){transfer}, fake, &error), STATUS_DAMAGED);
        assert_false(called(fake, "upload") || called(fake, "kernel"));
        snapshot_close(damaged);
    }
}

static void the_reason_for_no_gpu_is_named(void **state) {
    static const struct {
        int driver_version;
        cudaError_t card_error;
        int capability;
        const char *reason;
    } cases[] = {
        {0, cudaSuccess, 90, "no NVIDIA driver"},
        {11040, cudaSuccess, 90, "driver is too old: it runs CUDA 11.4"},
        {CUDART_VERSION, cudaErrorInsufficientDriver, 90, "driver is too old"},
        {CUDART_VERSION, cudaErrorNoDevice, 90, "no NVIDIA card"},
        {CUDART_VERSION, cudaSuccess, 61, "Stand-in has compute capability 6.1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        FakeCuda *fake = fake_cuda_reset();
        fake->driver_version = cases[i].driver_version;
        fake->card_error = cases[i].card_error;
        fake->capability = cases[i].capability;
        assert_int_equal(load(*state, (GpuOptions){0}, fake, &error), STATUS_UNAVAILABLE);
        assert_non_null(strstr(error.message, cases[i].reason));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unified_memory_is_advised_and_moved_before_the_first_kernel),
        cmocka_unit_test(the_default_is_the_ring_and_takes_no_managed_memory),
        cmocka_unit_test(the_mapping_can_be_pinned_in_place),
        cmocka_unit_test(a_refused_pin_falls_to_the_ring),
        cmocka_unit_test(too_large_a_snapshot_is_refused_before_any_allocation),
        cmocka_unit_test(each_failure_makes_the_gpu_unavailable_and_leaves_nothing),
        cmocka_unit_test(a_flipped_bit_never_reaches_a_kernel),
        cmocka_unit_test(the_reason_for_no_gpu_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
