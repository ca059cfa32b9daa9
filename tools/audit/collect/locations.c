#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dladdr1() */
#endif

#include "locations.h"

#include "containers.h"
#include "recorder.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_STACK_TEXT = AUDIT_MAX_TEXT / 2 };

static size_t no_frames(struct python_frame *frames, size_t most)
{
    (void)frames, (void)most;
    return 0;
}

static void no_lock(void)
{
}

struct location_hooks audit_location_hooks = {no_frames, no_lock, no_lock};

void audit_read_stack(struct call_stack *stack)
{
    stack->python_count = audit_location_hooks.python_frames(stack->python, MAX_PYTHON_FRAMES);
    stack->native_count =
        stack->python_count ? 0 : (size_t)backtrace(stack->native, MAX_NATIVE_FRAMES);
}

static void escape(char escaped[static MAX_STACK_TEXT], const char *path)
{
    size_t length = 0;
    for (; *path && length + sizeof "%00" < MAX_STACK_TEXT; path++) {
        const unsigned char byte = (unsigned char)*path;
        if (byte < ' ' || byte == '|' || byte == '%')
            length += (size_t)snprintf(escaped + length, sizeof "%00", "%%%02x", byte);
        else
            escaped[length++] = *path;
    }
    escaped[length] = '\0';
}

/* Appends "OFFSET@OBJECT|" for the call that returns to `address`. */
static void add_frame(char text[static MAX_STACK_TEXT], const char *address)
{
    Dl_info symbol;
    struct link_map *object;
    char path[PATH_MAX], escaped[MAX_STACK_TEXT];
    if (!dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(*object->l_name ? object->l_name : "/proc/self/exe", path))
        return;
    escape(escaped, path);
    const size_t length = strlen(text);
    const int added = snprintf(text + length, MAX_STACK_TEXT - length, "%" PRIxPTR "@%s|",
                               (uintptr_t)address - 1 - object->l_addr, escaped);
    if (length + (size_t)added >= MAX_STACK_TEXT)
        text[length] = '\0';
}

static uint32_t native_location(void *const *frames, size_t count)
{
    static struct hash_table known;
    const uint64_t key = audit_hash_bytes(frames, count * sizeof *frames, 0);
    if (!audit_table_get(&known, key)) {
        char text[MAX_STACK_TEXT] = STACK_PREFIX;
        audit_location_hooks.unlock();
        for (size_t i = 0; i < count; i++)
            add_frame(text, frames[i]);
        audit_location_hooks.lock();
        audit_put(&known, key, audit_text(text));
    }
    return (uint32_t)audit_table_get(&known, key);
}

uint32_t audit_location(const struct call_stack *stack)
{
    if (stack->native_count)
        return native_location(stack->native, stack->native_count);
    uint32_t location = 0;
    for (size_t i = stack->python_count; i-- > 0;) {
        char text[sizeof stack->python->file + 16];
        snprintf(text, sizeof text, "%s:%d", stack->python[i].file, stack->python[i].line);
        location = audit_called_text(text, location);
    }
    return location;
}

uint32_t audit_caller(void)
{
    struct call_stack stack;
    audit_location_hooks.unlock();
    audit_read_stack(&stack);
    audit_location_hooks.lock();
    return audit_location(&stack);
}
