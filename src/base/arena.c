#include "base/arena.h"

#include <stdlib.h>

#include "base/huge_array.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 8, COPY_ALIGNMENT = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GAP = 0, COPY_ALIGNMENT = 1 };
#endif

// Chunks double between these sizes, so a small arena touches one page and a large one makes few calls.
enum { FIRST_CHUNK = 2048, LARGEST_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *earlier;
    size_t size;
    char bytes[];
} ArenaChunk;

static char *take(Arena *arena, size_t size, size_t alignment) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t at = (arena->used + alignment - 1) & ~(alignment - 1);
    if (!arena->chunk || at + size > arena->chunk->size) {
        size_t usual = arena->chunk ? min_u64(arena->chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        ArenaChunk *chunk = size > usual ? huge_array(sizeof *chunk + size, 1) : malloc(sizeof *chunk + usual);
        if (!chunk)
            return NULL;
        chunk->earlier = arena->chunk;
        chunk->size = max_u64(usual, size);
        ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
        arena->chunk = chunk;
        at = 0;
    }
    arena->used = at + size + GAP;
    ASAN_UNPOISON_MEMORY_REGION(arena->chunk->bytes + at, size);
    return arena->chunk->bytes + at;
}

void *arena_allocate(Arena *arena, size_t size) {
    char *bytes = take(arena, size, 8);
    return bytes ? memset(bytes, 0, size) : NULL;
}

char *arena_copy(Arena *arena, Text text) {
    char *copy = take(arena, text.size + 1, COPY_ALIGNMENT);
    if (!copy)
        return NULL;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = 0;
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->chunk) {
        ArenaChunk *earlier = arena->chunk->earlier;
        free(arena->chunk);
        arena->chunk = earlier;
    }
    arena->used = 0;
}
