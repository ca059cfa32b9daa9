/*
 * A token can be a kernel's argument or a memset's value, and the hash of a short copy is found by
 * trying every token. So each such value is replaced by another of its size, through a permutation
 * that depends on the user's key and on a salt that is new for each recording.
 *
 * The checks of one run ask only which values are equal, which are zero and which may be addresses.
 * The permutation keeps all three, so they work without the key. A comparison of two runs needs the
 * values themselves, and so the key.
 *
 * It is a Feistel network with SipHash as its round function: each round adds a hash of one half of
 * the value to the other half. The same rounds in reverse order undo it.
 */
#include "cipher.h"

#include "lines.h"
#include "lookups.h"
#include "user_key.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 10, MEMO_BITS = 14, WORD_BYTES = 8, LABEL_BLOCK = 32 };

/* A value gets another permutation in each of these, and at each position in a kernel's arguments.
 */
enum purpose { FOR_HASH = 1, FOR_FILL, FOR_ARGUMENT, FOR_ROWS, FOR_LABEL };

struct cipher {
    struct key key;
    bool reveals;
    uint64_t masks; /* how many have been used */
    struct memo {   /* most launches repeat most of their arguments */
        uint64_t domain, from, to;
    } memos[1 << MEMO_BITS];
};

static struct cipher *cipher_of(struct key key, uint64_t salt, bool reveals)
{
    struct cipher *cipher = allocate(1, sizeof *cipher);
    cipher->key = (struct key){siphash(key, (const uint64_t[]){salt, 0}, 2),
                               siphash(key, (const uint64_t[]){salt, 1}, 2)};
    cipher->reveals = reveals;
    return cipher;
}

struct cipher *cipher_to_reveal(struct key key, uint64_t salt)
{
    return cipher_of(key, salt, true);
}

static uint64_t permuted(const struct cipher *cipher, uint64_t domain, uint64_t value, size_t bytes)
{
    const size_t half_bits = 4 * bytes;
    const uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    uint64_t halves[] = {value & mask, value >> half_bits};
    for (uint64_t i = 0; i < ROUNDS; i++) {
        const uint64_t round = cipher->reveals ? ROUNDS - 1 - i : i;
        const uint64_t message[] = {domain, round << 32 | halves[round % 2]};
        halves[1 - round % 2] ^= siphash(cipher->key, message, LENGTH(message)) & mask;
    }
    return halves[1] << half_bits | halves[0];
}

static bool stays(enum purpose purpose, uint64_t value, size_t bytes)
{
    return !value || (purpose == FOR_ARGUMENT && bytes == WORD_BYTES && may_be_address(value));
}

/* A result that looks like a value which stays is permuted again, so the whole is one to one. */
static uint64_t changed(struct cipher *cipher, enum purpose purpose, uint64_t position,
                        uint64_t value, size_t bytes)
{
    if (stays(purpose, value, bytes))
        return value;
    const uint64_t domain = position << 8 | bytes << 4 | purpose;
    const uint64_t spread = 0x9e3779b97f4a7c15;
    struct memo *memo = &cipher->memos[(domain * spread + value) * spread >> (64 - MEMO_BITS)];
    if (memo->domain != domain || memo->from != value) {
        *memo = (struct memo){domain, value, value};
        do
            memo->to = permuted(cipher, domain, memo->to, bytes);
        while (stays(purpose, memo->to, bytes));
    }
    return memo->to;
}

uint64_t cipher_hash(struct cipher *cipher, uint64_t hash)
{
    return changed(cipher, FOR_HASH, 0, hash, sizeof hash);
}

uint32_t cipher_fill(struct cipher *cipher, uint32_t value)
{
    return (uint32_t)changed(cipher, FOR_FILL, 0, value, sizeof value);
}

/* Each argument goes in words of 8 bytes, lowest byte first, and then what is left of it. */
void cipher_arguments(struct cipher *cipher, uint32_t name, char *arguments)
{
    for (char *at = arguments; *at;) {
        uint64_t word = 0;
        size_t bytes = 0;
        for (int high, low; bytes < WORD_BYTES && (high = digit_value(at[2 * bytes])) >= 0 &&
                            (low = digit_value(at[2 * bytes + 1])) >= 0;
             bytes++)
            word |= (uint64_t)(16 * high + low) << 8 * bytes;
        const uint64_t position = (uint64_t)name * MAX_LINE_BYTES + (uint64_t)(at - arguments);
        word = changed(cipher, FOR_ARGUMENT, position, word, bytes);
        for (size_t i = 0; i < bytes; i++, word >>= 8) {
            *at++ = "0123456789abcdef"[word >> 4 & 15];
            *at++ = "0123456789abcdef"[word & 15];
        }
        at += bytes == 0;
    }
}

/* Nothing compares these, so each line gets a mask of its own. */
struct extent cipher_next_rows(struct cipher *cipher, struct extent rows)
{
    uint64_t *const fields[] = {&rows.address, &rows.width, &rows.rows, &rows.pitch};
    for (size_t i = 0; i < LENGTH(fields); i++)
        *fields[i] ^= siphash(cipher->key, (const uint64_t[]){FOR_ROWS, cipher->masks++}, 2);
    return rows;
}

static void hide_lookup(struct cipher *cipher, const char *line, const struct lookup *lookup,
                        FILE *out)
{
    const char *operation = line_from_field(line, 1), *extent = line_from_field(line, 4);
    const struct extent rows = cipher_next_rows(cipher, lookup->rows);
    fprintf(out,
            "lookup %.*s%" PRIx64 " %" PRIu64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 "\n",
            (int)(extent - operation), operation, lookup->table.address, lookup->table.width,
            rows.address, rows.width, rows.rows, rows.pitch);
}

/* Nothing compares labels either. Each byte is masked, and a line's nonce is never used again. */
static unsigned char label_mask(const struct cipher *cipher, uint64_t nonce, size_t position)
{
    const uint64_t message[] = {FOR_LABEL, nonce << 32 | position / WORD_BYTES};
    return (unsigned char)(siphash(cipher->key, message, 2) >> 8 * (position % WORD_BYTES));
}

void cipher_label(const struct cipher *cipher, uint64_t nonce, const char *digits, char *label)
{
    for (size_t i = 0; digits[2 * i]; i++) {
        const int byte = 16 * digit_value(digits[2 * i]) + digit_value(digits[2 * i + 1]);
        label[i] = (char)(byte ^ label_mask(cipher, nonce, i));
    }
}

static bool has_label(const char *line)
{
    return (line_starts(line, "range ") || line_starts(line, "test ")) && *line_from_field(line, 1);
}

/* Zeros fill its last block, which hides its exact length. */
static void hide_label(const struct cipher *cipher, const char *line, uint64_t nonce, FILE *out)
{
    const char *label = line_from_field(line, 1);
    const size_t length = strlen(label);
    fprintf(out, "%.*s%" PRIu64 " ", (int)(label - line), line, nonce);
    for (size_t i = 0; i < length || i % LABEL_BLOCK; i++)
        fprintf(out, "%02x",
                (i < length ? (unsigned char)label[i] : 0U) ^ label_mask(cipher, nonce, i));
    fputc('\n', out);
}

/* Any other value is the last field of its line. */
static void hide_line(struct cipher *cipher, char *line, FILE *out)
{
    const char *task = task_in_line(line);
    char *last = strrchr(line, ' ') ? strrchr(line, ' ') + 1 : line;
    const int kept = (int)(last - line);
    if (line_starts(task, "kernel "))
        cipher_arguments(cipher, (uint32_t)strtoul(line_from_field(task, 1), NULL, 10),
                         last + (*last == '@'));
    if (line_starts(task, "memset "))
        fprintf(out, "%.*s%" PRIu32 "\n", kept, line,
                cipher_fill(cipher, (uint32_t)strtoul(last, NULL, 10)));
    else if (line_starts(line, "data "))
        fprintf(out, "%.*s%" PRIx64 "\n", kept, line,
                cipher_hash(cipher, strtoull(last, NULL, 16)));
    else if (line_starts(line, "end ")) /* it counts the `key` line too */
        fprintf(out, "end %llu\n", strtoull(last, NULL, 10) + 1);
    else
        fprintf(out, "%s\n", line);
}

bool recording_hide(FILE *in, FILE *out, struct key key)
{
    const struct lookups lookups = lookups_in(in);
    size_t next = 0;
    if (ferror(in) || fseek(in, 0, SEEK_SET))
        return false;
    const uint64_t salt = random_word();
    struct cipher *cipher = cipher_of(key, salt, false);
    struct lines *lines = allocate(1, sizeof *lines);
    lines->in = in;
    for (char *line; (line = next_line(lines));) {
        if (next < lookups.count && lookups.items[next].line == lines->number)
            hide_lookup(cipher, line, &lookups.items[next++], out);
        else if (has_label(line))
            hide_label(cipher, line, lines->number, out);
        else
            hide_line(cipher, line, out);
        if (lines->number == 1)
            fprintf(out, "key %" PRIx64 " %" PRIx64 "\n", key_fingerprint(key), salt);
    }
    return !ferror(in) && fflush(out) == 0 && !ferror(out);
}
