/* Recognises a host function that does nothing, and so cannot tell the host anything. */
#ifndef WRONGROWS_AUDIT_EMPTY_FUNCTION_H
#define WRONGROWS_AUDIT_EMPTY_FUNCTION_H

#include <stdbool.h>

/* False if it is not sure, as on any processor but x86-64. */
bool audit_does_nothing(void (*function)(void *));

#endif
