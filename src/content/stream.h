// The present bytes of a file or of an archive member. Only regular files are ever opened: a folder, a device, a FIFO
// or a socket is an error. One thread at a time uses a stream.
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

typedef struct ContentStream ContentStream;

// Opens a path of any length, which may go on inside an archive: /data/a.zip/docs/b.txt. `charset` is that of the
// members' names, or NULL. A symbolic link is followed. `cancel`, which may be NULL, also stops later reads. Opening a
// member may take as long as reading its archive.
Status stream_open_path(const char *path, const char *charset, const Cancel *cancel, ContentStream **stream,
                        Error *error);

// Reads up to `capacity` bytes. `*size` is 0 only at the end.
Status stream_read(ContentStream *stream, void *data, size_t capacity, size_t *size, Error *error);

// Appends the next `limit` bytes, or all that is left if that is less.
Status stream_append(ContentStream *stream, Buffer *out, size_t limit, Error *error);

// Writes all that is left to `fd`. `name` is for messages.
Status stream_copy(ContentStream *stream, int fd, const char *name, Error *error);

// Takes NULL. A stream may be closed before its end.
void stream_close(ContentStream *stream);

// The steps of stream_open_path(), for those who read members in other ways.

// Gives how much of `path` names an archive that the rest lies in, or all of it if it leads through none.
Status stream_split_path(const char *path, size_t *file_size, Error *error);

// Appends the components of that rest which a member's name can have, and a NUL.
void stream_append_member_name(Buffer *name, const char *path);

// Follows links. Gives 0, errno or OPENER_NOT_REGULAR.
int stream_open_regular(const char *path, int *fd);
