// The patterns of one ignore file, as gitignore(5) defines them.
#pragma once

#include "base/buffer.h"

typedef struct IgnoreRules IgnoreRules;

typedef enum { IGNORE_UNDECIDED, IGNORE_YES, IGNORE_NO } IgnoreVerdict;

// A line that is not a valid pattern matches nothing, as in git. NULL without memory.
IgnoreRules *ignore_rules_parse(Text file, bool ignore_case);

// Takes NULL.
void ignore_rules_free(IgnoreRules *rules);

// Whether the verdict on a name can depend on its folder.
bool ignore_rules_read_paths(const IgnoreRules *rules);

// What the last matching pattern says. `folder` leads from the ignore file's folder to the entry's, and is empty or
// ends in a slash. It does not look whether a folder above the entry is ignored.
IgnoreVerdict ignore_rules_judge(const IgnoreRules *rules, Text folder, Text name, bool is_folder);
