/* The kit's copy of the sources, as the last `make` left it. Paths start at the tree's root. */
#ifndef WRONGROWS_SOURCE_H
#define WRONGROWS_SOURCE_H

#include "base/text.h"

const char *source_path(const char *path);
bool source_exists(const char *path);

/* The file with plain line ends and no byte order mark, or death. */
const char *source_read(const char *path);

/* The path of a bug's file: `folder` is "repros" or "fixed". */
const char *bug_file(const char *folder, const char *bug, const char *name);

/* The text of the bug's PyTorch twin, or death. */
const char *twin_read(const char *bug);

/* The lines of the comment that opens a bug's step, without their stars. */
struct strings step_comment(const char *bug);

bool starts_with(const char *text, const char *prefix);

/* `text` with every `old`, which is not empty, replaced. */
const char *replaced(const char *text, const char *old, const char *replacement);

#endif
