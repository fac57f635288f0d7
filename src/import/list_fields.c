#include "import/list_fields.h"

const ListField list_fields[LIST_FIELD_COUNT] = {
    {"path", CELL_PATH, COLUMN_FLAGS, "fullname fullpath filepath pathname absolutepath fullfilename filename file "},
    {"name", CELL_NAME, COLUMN_FLAGS, "filename basename file "},
    {"type", CELL_TYPE, COLUMN_FLAGS, "filetype "},
    {"size", CELL_SIZE, COLUMN_SIZE, "length bytes filesize sizebytes sizeinbytes "},
    {"allocated", CELL_SIZE, COLUMN_ALLOCATED, "allocatedsize sizeondisk "},
    {"modified", CELL_TIME, COLUMN_MODIFIED,
     "datemodified lastmodified lastwritetime mtime modifieddate modifiedtime "},
    {"changed", CELL_TIME, COLUMN_CHANGED, "datechanged ctime "},
    {"created", CELL_TIME, COLUMN_CREATED, "datecreated creationtime btime birthtime createddate "},
    {"mode", CELL_MODE, COLUMN_MODE, "permissions perm unixmode "},
    {"uid", CELL_NUMBER, COLUMN_USER, "userid "},
    {"gid", CELL_NUMBER, COLUMN_GROUP, "groupid "},
    {"member", CELL_MEMBER, COLUMN_FLAGS, ""},
    {"offline", CELL_OFFLINE, COLUMN_FLAGS, ""},
    {"path_base64", CELL_BASE64, COLUMN_FLAGS, ""},
    {"folder", CELL_FOLDER, COLUMN_FLAGS, "directory directoryname dir parent folderpath location "},
    {"attributes", CELL_ATTRIBUTES, COLUMN_FLAGS, ""},
    {"is_folder", CELL_IS_FOLDER, COLUMN_FLAGS, "psiscontainer isdir isdirectory "},
    {"accessed", CELL_TIME, COLUMN_ACCESSED, "dateaccessed lastaccessed lastaccesstime atime accesstime "},
    {"inode", CELL_NUMBER, COLUMN_INODE, "inum ino "},
    {"links", CELL_NUMBER, COLUMN_LINKS, "nlink hardlinks "},
    // After uid and gid, so that a name finds its number read.
    {"user", CELL_OWNER, COLUMN_USER, "owner username "},
    {"group", CELL_OWNER, COLUMN_GROUP, "groupname "},
    {"blocks", CELL_BLOCKS, COLUMN_ALLOCATED, ""},
    {"kilobytes", CELL_KILOBYTES, COLUMN_ALLOCATED, "kballocated "},
};

bool list_field_is_fact(const ListField *field) {
    CellKind kind = field->kind;
    return kind != CELL_PATH && kind != CELL_NAME && kind != CELL_FOLDER && kind != CELL_BASE64 && kind != CELL_OFFLINE;
}

bool list_cell_needs_guard(Text text) {
    size_t at = 0;
    while (at < text.size && text.data[at] == '\'')
        at++;
    return at < text.size && text.data[at] != '\0' && strchr("=+-@\t\r\n", text.data[at]);
}
