// Checksums show that a snapshot is as it was written, not that it was written well. So every id and offset is tested
// here, on the copy that the other kernels read: a file that changes during the upload cannot slip past.
#include "cuda/kernels.cuh"

namespace {

__device__ bool name_is_sound(const GpuSnapshot &snapshot, uint32_t name) {
    const NameBlock &block = snapshot.name_blocks[name / NAME_BLOCK];
    uint32_t size = snapshot.name_offsets[name + 1] - snapshot.name_offsets[name] - 1;
    return size <= MAX_NAME_SIZE && name_offset(&block, snapshot.name_offsets[name]) + size < snapshot.name_bytes_size;
}

__device__ bool name_block_is_sound(const GpuSnapshot &snapshot, uint32_t index) {
    const NameBlock &block = snapshot.name_blocks[index];
    uint64_t end = snapshot.name_blocks[index + 1].offset;
    return block.offset <= end && end <= snapshot.name_bytes_size &&
           end - block.offset <= NAME_BLOCK * (MAX_NAME_SIZE + 1) &&
           uint64_t(block.keys_before) + __popcll(block.keyed) <= snapshot.keys;
}

__device__ bool key_is_sound(const GpuSnapshot &snapshot, uint32_t key) {
    const uint64_t *offset = snapshot.key_offsets + key;
    return offset[0] < offset[1] && offset[1] <= snapshot.key_bytes_size && offset[1] - offset[0] <= INT32_MAX;
}

__device__ bool entry_is_sound(const GpuSnapshot &snapshot, uint32_t entry) {
    uint32_t parent = snapshot.entry_parents[entry];
    return snapshot.entry_names[entry] < snapshot.names && (parent < snapshot.folder_count || parent == NO_ID);
}

__device__ bool folder_is_sound(const GpuSnapshot &snapshot, uint32_t index) {
    const Folder &folder = snapshot.folders[index];
    return folder.entry < snapshot.entries && folder.name < snapshot.names &&
           (folder.parent < index || folder.parent == NO_ID);
}

__device__ bool column_block_is_sound(const GpuColumn &column, uint32_t index) {
    const ColumnBlock &block = column.blocks[index];
    uint64_t end = uint64_t(block.position) * COLUMN_ALIGNMENT + column_block_size(&block);
    return column_block_is_valid(&block) && (block.width == 0 || end <= column.codes_size);
}

template <class Part, class Test> __device__ bool all_sound(const Part &part, uint64_t count, Test is_sound) {
    bool sound = true;
    for (uint64_t index = thread_id(); index < count; index += thread_count())
        sound &= is_sound(part, uint32_t(index));
    return sound;
}

__global__ void check_kernel(ARGUMENTS GpuCheck check) {
    const GpuSnapshot &snapshot = check.snapshot;
    bool sound =
        check.only_columns ||
        (all_sound(snapshot, snapshot.names, name_is_sound) &&
         all_sound(snapshot, groups_of(snapshot.names, NAME_BLOCK), name_block_is_sound) &&
         all_sound(snapshot, snapshot.keys, key_is_sound) && all_sound(snapshot, snapshot.entries, entry_is_sound) &&
         all_sound(snapshot, snapshot.folder_count, folder_is_sound));
    for (int column = 0; column < COLUMN_COUNT; column++) {
        uint32_t values = column == COLUMN_EXTENSION ? snapshot.names : snapshot.entries;
        if (snapshot.columns[column].blocks)
            sound &= all_sound(snapshot.columns[column], groups_of(values, COLUMN_BLOCK), column_block_is_sound);
    }
    if (!sound)
        *check.damaged = 1;
}

__global__ void read_kernel(ARGUMENTS GpuRead read) {
    const uint4 *chunks = static_cast<const uint4 *>(read.data);
    uint32_t digest = 0;
#pragma unroll 4
    for (uint64_t index = thread_id(); index < read.size / sizeof(uint4); index += thread_count()) {
        uint4 chunk = __ldg(chunks + index);
        digest += chunk.x ^ chunk.y ^ chunk.z ^ chunk.w;
    }
    warp_add(read.digest, digest);
}

} // namespace

void check_snapshot(GpuStream *stream, const GpuCheck *check) {
    launch(stream, check_kernel, *check, check->snapshot.entries / WARP + 1);
}

void check_read(GpuStream *stream, const GpuRead *read) {
    launch(stream, read_kernel, *read, groups_of(read->size, WARP * sizeof(uint4)));
}
