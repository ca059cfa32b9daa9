/* The lines of a recording and the fields of a line, in fixed memory whatever the file holds. */
#ifndef WRONGROWS_AUDIT_LINES_H
#define WRONGROWS_AUDIT_LINES_H

#include "base/text.h"
#include "digits.h"

#include <stdint.h>

/* The longest line is a kernel's, with 32 KiB of one-byte arguments. */
enum { MAX_LINE_BYTES = 1 << 17, MAX_TEXT_BYTES = 8000 };

struct lines {
    FILE *in;
    uint64_t bytes;  /* in the lines so far */
    uint32_t number; /* of the last line */
    size_t length;   /* of the last line, which may hold a NUL */
    bool ended;      /* the last line had its newline */
    size_t start, end;
    char buffer[2 * MAX_LINE_BYTES + 1];
};

/* The next line without its LF or CRLF, or NULL. One that is too long comes in unended pieces. */
char *next_line(struct lines *lines);

/* For a pass over a recording of our own, which need not check it. Each returns "" for none. */
const char *line_from_field(const char *line, int index);
const char *task_in_line(const char *line);

bool line_starts(const char *line, const char *start);

/* After the first problem every call returns a blank, so a line is checked once, at its end. */
struct fields {
    char *rest; /* NULL after the last field */
    const char *problem;
};

void refuse(struct fields *fields, const char *format, ...) PRINTF_LIKE(2);

/* `what` names the field in a message. */
const char *take_word(struct fields *fields, const char *what);
uint64_t take_number(struct fields *fields, const char *what, uint64_t min, uint64_t max);
uint64_t take_hexadecimal(struct fields *fields, const char *what);
const char *take_text(struct fields *fields);
void take_end(struct fields *fields);

/* The index of the field among the words that follow `what`. */
#define TAKE_CHOICE(fields, what, ...)                                                             \
    take_choice(fields, what, (const char *const[]){__VA_ARGS__, NULL})
int take_choice(struct fields *fields, const char *what, const char *const *words);

#endif
