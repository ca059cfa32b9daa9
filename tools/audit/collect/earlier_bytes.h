/* What a copy's large target held before the copy, to show to a host that may be polling it. */
#ifndef WRONGROWS_AUDIT_EARLIER_BYTES_H
#define WRONGROWS_AUDIT_EARLIER_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* Call before the copy can run. Of a very large target, only the two ends are kept. */
void audit_keep_earlier_bytes(uint64_t address, uint64_t size);

/* What was last kept for that target, or NULL. The caller frees it. */
struct earlier_bytes *audit_take_earlier_bytes(uint64_t address, uint64_t size);

/* The bytes at that address, or NULL if they were not all kept. It is safe in a signal handler. */
const unsigned char *audit_earlier_bytes_at(const struct earlier_bytes *kept, uint64_t address,
                                            size_t size);

#endif
