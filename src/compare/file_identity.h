// What tells one file from another, and what deleting it would free, as far as each kind of file system says.
#pragma once

#include <sys/stat.h>

#include "base/portable.h"

// What is known of the file system on one device.
typedef struct {
    bool is_known;
    bool may_be_view;   // it may show the files of another, as bindfs, NFS and overlayfs do
    bool inodes_last;   // a file keeps its number while nobody has it open
    bool shares_blocks; // files may have blocks in common
    uint64_t device;
} FileSystemTraits;

typedef struct {
    FileSystemTraits system;
    uint64_t inode;
    uint64_t links;
    struct timespec modified, changed;
    uint64_t allocated;
} FileIdentity;

// `last` spares a call for each file of a run on one device. Zero-initialise it.
FileIdentity file_identity_read(int fd, const struct stat *facts, FileSystemTraits *last);

// Whether a file that is opened again still seems to be what it was.
bool file_identity_holds(const FileIdentity *before, const FileIdentity *now);

// The bytes of an open file's contents that take space, and that no other file has a share in.
uint64_t file_identity_own_bytes(const FileIdentity *identity, int fd, uint64_t size, bool has_data);

// How sure it is that two files with equal contents, on different devices, are one file and a view of it.
typedef enum { VIEW_NO, VIEW_PERHAPS, VIEW_YES } ViewLikelihood;
ViewLikelihood file_identity_compare(const FileIdentity *a, const FileIdentity *b, bool same_name);
