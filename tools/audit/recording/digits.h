/* Hexadecimal digits, and the numbers that they spell in a kernel's arguments. */
#ifndef WRONGROWS_AUDIT_DIGITS_H
#define WRONGROWS_AUDIT_DIGITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WORD_DIGITS = 16 };

/* The value of a hexadecimal digit, or -1. */
static inline int digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    const int lower = digit | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* The number in so many bytes, each of two digits. The lowest byte comes first. */
static inline uint64_t little_endian(const char *digits, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 2 * bytes; i > 0; i -= 2)
        value = value << 8 | (uint64_t)digit_value(digits[i - 2]) << 4 |
                (uint64_t)digit_value(digits[i - 1]);
    return value;
}

/* Goes through the aligned 8-byte words of each argument, since any of them may be a pointer. */
struct argument_words {
    const char *rest;   /* it starts as a task's `arguments`, which may be NULL */
    const char *digits; /* of the word at hand */
    uint64_t word;
};

static inline bool next_word(struct argument_words *words)
{
    while (words->rest && *words->rest) {
        size_t length = 0;
        while (length < WORD_DIGITS && words->rest[length] && words->rest[length] != ',')
            length++;
        words->digits = words->rest;
        words->rest += length + (words->rest[length] == ',');
        if (length == WORD_DIGITS) {
            words->word = little_endian(words->digits, sizeof words->word);
            return true;
        }
    }
    return false;
}

#endif
