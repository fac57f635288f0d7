// What a list's first bytes and lines say that it is. Any bytes are some list of paths, so a file of another kind would
// be imported without complaint, as entries named after whole lines.
#pragma once

#include "import/list_input.h"

// Sets `*form` where the head has a form's exact signature. Refuses a file that is no list of files.
Status list_signatures_read_magic(const ListInput *input, ListForm *form, Error *error);

// Refuses the lines of a listing such as `ls -l` prints, and of a table with no known heading. Warns where in doubt.
Status list_signatures_check_lines(ListInput *input, Error *error);
