/* Hides the program's values in a saved recording, and brings them back for whoever has the key. */
#ifndef WRONGROWS_AUDIT_CIPHER_H
#define WRONGROWS_AUDIT_CIPHER_H

#include "recording.h"
#include "siphash.h"

#include <stdbool.h>
#include <stdio.h>

/* Copies a recording with its values hidden, and a `key` line. False if that failed. */
bool recording_hide(FILE *in, FILE *out, struct key key);

/* These undo it, given the salt of the `key` line. `name` is the number of the kernel's symbol. */
struct cipher *cipher_to_reveal(struct key key, uint64_t salt);
void cipher_arguments(struct cipher *cipher, uint32_t name, char *arguments);
uint32_t cipher_fill(struct cipher *cipher, uint32_t value);
uint64_t cipher_hash(struct cipher *cipher, uint64_t hash);

/* Decrypts the hexadecimal digits of a `range` or `test` line. `label` gets half as many bytes. */
void cipher_label(const struct cipher *cipher, uint64_t nonce, const char *digits, char *label);

/* Call it for each `lookup` line, in their order. */
struct extent cipher_next_rows(struct cipher *cipher, struct extent rows);

#endif
