/* What follows from the descriptor alone. docs/internals/programs.md lists the records. */
#ifndef WRONGROWS_DESCRIBE_H
#define WRONGROWS_DESCRIBE_H

/* Exits 2 unless the descriptor has what every bug needs. */
void check_descriptor(void);

/* A zeroed state for one case. It lasts, like its buffers, until the program ends. */
struct state *new_state(void);

int case_count(void);
const char *case_name(int index);

/* "bug" or "platform". */
const char *bug_kind(void);

void print_description(void);

#endif
