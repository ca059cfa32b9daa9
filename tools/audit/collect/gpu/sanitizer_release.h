/*
 * Finds a copy of the Sanitizer API that fits this build. Releases move fields within their structs
 * and add arguments to patches, so the callbacks of another release would be read wrongly.
 */
#ifndef WRONGROWS_AUDIT_SANITIZER_RELEASE_H
#define WRONGROWS_AUDIT_SANITIZER_RELEASE_H

#include <stdbool.h>

/* Loads the first copy that seems to fit. NULL, with a `lost` line, if there is none. */
void *open_sanitizer(void);

/* The final check, with the loaded copy's own count. If it does not fit, there is a `lost` line. */
bool confirm_release(unsigned callback_count);

#endif
