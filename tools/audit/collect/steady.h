/* Keeps the recording of a steady program from growing. recorder.c alone calls this. */
#ifndef WRONGROWS_AUDIT_STEADY_H
#define WRONGROWS_AUDIT_STEADY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Takes a routine line, with its line end, unless that is to be written now. `room` is how many
 * bytes the part can still take.
 */
bool audit_hold_line(const char *line, size_t size, uint64_t room);

/* Lines cannot be dropped while the program only waits, and issues no work. */
bool audit_holds_too_much(void);

/* Something new has happened. Passes on what must stand for the lines that were held. */
void audit_release_lines(void (*write_bytes)(const char *bytes, size_t size));

#endif
