/*
 * One line of progress on the terminal of standard error. It is left out if that is no terminal, or
 * if this is a job in the background. The text is plain ASCII.
 */
#ifndef WRONGROWS_PROGRESS_LINE_H
#define WRONGROWS_PROGRESS_LINE_H

/* While another program prints there too: on the last row, which is kept from that program. */
void progress_below(const char *text);

/* While nothing else prints: at the cursor, which stays where it is. */
void progress_at_cursor(const char *text);

/* Takes either away. That also happens at exit, and at Ctrl-Z. */
void progress_clear(void);

#endif
