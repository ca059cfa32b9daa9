/* Finding the kit's folder, reading whole files, and writing them all or not at all. */
#ifndef WRONGROWS_FILES_H
#define WRONGROWS_FILES_H

#include "base/text.h"

enum { MAX_FILE_MIB = 8 };

/* Finds the kit's folder: WRONGROWS_HOME, or else the one that holds this executable. */
void home_find(const char *argv0);

/* The path of something in the kit's folder, such as "src/common". */
const char *home_path(const char *relative);

bool file_exists(const char *path);

/* Whether it is a regular file with any bytes, which a write would replace. */
bool file_has_contents(const char *path);

/* Like file_exists(), but a link that leads nowhere counts too. */
bool path_is_taken(const char *path);

/* Whether the path ends in one of the space-separated `endings`, such as ".c .cu", in any case. */
bool has_ending(const char *path, const char *endings);

/* The names in a folder, sorted, without "." and "..". There are none if it cannot be read. */
struct strings folder_names(const char *folder);

/* The same, but it returns false, and sets errno, if the folder cannot be read. */
bool folder_try_names(const char *folder, struct strings *names);

/* The path from the root, with no links in it. One that leads nowhere is returned as it is. */
const char *absolute_path(const char *path);

/* The executable that a shell would start for that name, or NULL. */
const char *find_program(const char *name);

/* Whether both lead to one file, present or not, that a write would replace. */
bool same_file(const char *path, const char *other);

/* Sets the contents, with a NUL after them. Returns NULL, or why not, without the file's name. */
const char *file_try_read(const char *path, char **contents, size_t *size);

/* The same contents, or death. `size` may be NULL. */
char *file_read(const char *path, size_t *size);

/* A file of any size, which stays mapped; or death. */
const void *file_map(const char *path, size_t *size);

/* Dies unless file_write is likely to work, leaving the file as it is. */
void file_require_writable(const char *path);

/*
 * Replaces the file, or the one that it links to, in one step; a device or a pipe is written to
 * instead. Returns NULL, or a message that says why the file is as it was.
 */
const char *file_write(const char *path, const char *contents, size_t size);

/* Makes the folder and its parents if need be, and dies unless files can be made in it. */
void folder_require(const char *path);

#endif
