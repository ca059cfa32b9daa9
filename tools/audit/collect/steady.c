/*
 * A server repeats the same work for days. A line that only repeats is *routine*: a skipped launch,
 * a copy or a wait from a known source location, a short-lived tensor. After a window of nothing
 * but routine lines, the next are held in memory, and the oldest of those are dropped. Any other
 * line ends that, so the recording has the work on both sides of whatever is new:
 *
 *     new | a window, written | dropped | one or two windows, held | new
 *
 * What later lines depend on outlives the dropping: the tensors that were made or released for
 * good, and the NVTX range. A `gap` line stands for the rest.
 */
#include "steady.h"

#include "containers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The window shrinks as the part fills, so that there is room for thousands of new things. */
enum { WINDOWS_IN_ROOM = 256, LARGEST_WINDOW = 1 << 20, SMALLEST_WINDOW = 16 << 10 };
enum { MOST_HELD = 4 * LARGEST_WINDOW };

struct lines {
    char *bytes;
    size_t size, capacity;
};

static uint64_t routine_bytes; /* written since the last new line */
static struct lines older, newer;
static struct lines tensors, range; /* what remains of the dropped lines */
static struct {
    uint64_t last_op, launches, kernels;
} gap;

static void append(struct lines *lines, const char *bytes, size_t size)
{
    if (lines->size + size > lines->capacity) {
        char *larger = audit_resize(lines->bytes, 2 * (lines->size + size));
        if (!larger)
            return;
        *lines = (struct lines){larger, lines->size, 2 * (lines->size + size)};
    }
    memcpy(lines->bytes + lines->size, bytes, size);
    lines->size += size;
}

static bool starts_with(const char *line, const char *word)
{
    return strncmp(line, word, strlen(word)) == 0;
}

static size_t size_of_line(const struct lines *lines, size_t at)
{
    const char *line = lines->bytes + at;
    return (size_t)((const char *)memchr(line, '\n', lines->size - at) - line) + 1;
}

/* The start of a field, counting the line's first word as 0. */
static const char *field_of(const char *line, int number)
{
    while (number > 0)
        number -= *line++ == ' ';
    return line;
}

static bool is_work(const char *line)
{
    return starts_with(line, "op ") || starts_with(line, "launch ");
}

/*
 * Removes each `tensor` line that has its `released` line, and that line too. Work may still use a
 * tensor that was released since the last was made, so those stay.
 */
static void cancel_tensors(void)
{
    enum { CANCELLED = '#' };
    size_t last_made = 0;
    for (size_t at = 0; at < tensors.size; at += size_of_line(&tensors, at))
        last_made = starts_with(tensors.bytes + at, "tensor ") ? at : last_made;
    struct hash_table made = {0}; /* by address: 1 more than the line's offset */
    for (size_t at = 0; at < last_made; at += size_of_line(&tensors, at)) {
        char *line = tensors.bytes + at;
        const bool is_made = starts_with(line, "tensor ");
        const uint64_t address = strtoull(field_of(line, 1), NULL, 16);
        const uint64_t earlier = audit_table_get(&made, address);
        audit_put(&made, address, is_made ? at + 1 : 0);
        if (earlier)
            tensors.bytes[earlier - 1] = CANCELLED;
        if (earlier && !is_made)
            *line = CANCELLED;
    }
    audit_table_free(&made);
    size_t kept = 0;
    for (size_t at = 0, size; at < tensors.size; at += size) {
        size = size_of_line(&tensors, at);
        if (tensors.bytes[at] == CANCELLED)
            continue;
        memmove(tensors.bytes + kept, tensors.bytes + at, size);
        kept += size;
    }
    tensors.size = kept;
}

static void drop_older(void)
{
    for (size_t at = 0, size; at < older.size; at += size) {
        const char *line = older.bytes + at;
        size = size_of_line(&older, at);
        if (is_work(line)) {
            gap.last_op = strtoull(field_of(line, 1), NULL, 10);
            gap.launches += starts_with(line, "launch ");
            gap.kernels += starts_with(field_of(line, 5), "kernel ");
        } else if (starts_with(line, "tensor ") || starts_with(line, "released ")) {
            append(&tensors, line, size);
        } else if (starts_with(line, "range")) {
            range.size = 0;
            append(&range, line, size);
        }
    }
    cancel_tensors();
    const struct lines emptied = {older.bytes, 0, older.capacity};
    older = newer;
    newer = emptied;
}

bool audit_holds_too_much(void)
{
    return newer.size > MOST_HELD;
}

bool audit_hold_line(const char *line, size_t size, uint64_t room)
{
    const uint64_t share = room / WINDOWS_IN_ROOM;
    const uint64_t window = share > LARGEST_WINDOW    ? LARGEST_WINDOW
                            : share < SMALLEST_WINDOW ? SMALLEST_WINDOW
                                                      : share;
    /* Both ends of a gap follow an operation, so it always stands for one. */
    static bool follows_work;
    const bool is_holding = older.size || newer.size || (routine_bytes >= window && follows_work);
    follows_work = is_work(line);
    if (!is_holding) {
        routine_bytes += size;
        return false;
    }
    append(&newer, line, size);
    if (newer.size >= window && follows_work)
        drop_older();
    return true;
}

void audit_release_lines(void (*write_bytes)(const char *bytes, size_t size))
{
    routine_bytes = 0;
    if (!older.size && !newer.size)
        return;
    char line[96];
    const int length = snprintf(line, sizeof line, "gap %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                                gap.last_op, gap.launches, gap.kernels);
    if (gap.last_op)
        append(&tensors, line, (size_t)length);
    struct lines *const parts[] = {&range, &tensors, &older, &newer};
    for (size_t i = 0; i < sizeof parts / sizeof(struct lines *); i++) {
        const size_t size = parts[i]->size;
        parts[i]->size = 0;
        if (size)
            write_bytes(parts[i]->bytes, size);
    }
    gap.last_op = gap.launches = gap.kernels = 0;
}
