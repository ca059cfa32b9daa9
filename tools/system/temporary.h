/* Folders that are removed when this process ends, however it ends. */
#ifndef WRONGROWS_TEMPORARY_H
#define WRONGROWS_TEMPORARY_H

/* The absolute path of a new, empty folder under TMPDIR; or death. */
const char *temporary_folder(void);

#endif
