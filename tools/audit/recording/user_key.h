/* The user's secret, which hides the values in saved recordings. It is kept in a file of its own.
 */
#ifndef WRONGROWS_AUDIT_USER_KEY_H
#define WRONGROWS_AUDIT_USER_KEY_H

#include "siphash.h"

#include <stdbool.h>

/* If this is set, it names the key's file. */
#define KEY_VARIABLE "WRONGROWS_KEY"

/* Makes it on first use. Dies if its file is damaged, or if it can be kept nowhere. */
struct key user_key(void);

/* Whether the user has the key with this fingerprint. It makes none. */
bool user_key_find(uint64_t fingerprint, struct key *key);

/* It tells keys apart, and gives nothing away. */
uint64_t key_fingerprint(struct key key);

/* From the system's source of secrets; or death. */
uint64_t random_word(void);

#endif
