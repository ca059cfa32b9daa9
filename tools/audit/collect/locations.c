#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dl_iterate_phdr() */
#endif

#include "locations.h"

#include "audit/collect/frameworks/native_frames.h"
#include "containers.h"
#include "recorder.h"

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

static uint32_t no_location(void)
{
    return 0;
}

struct location_hooks audit_location_hooks = {no_frames, no_location};

void audit_read_stack(struct call_stack *stack)
{
    stack->python_count = audit_location_hooks.python_frames(stack->python, MAX_PYTHON_FRAMES);
    stack->native_count =
        stack->python_count ? 0 : audit_native_frames(stack->native, MAX_NATIVE_FRAMES);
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

struct object_search {
    uintptr_t address;
    uintptr_t base;   /* of the program or library that holds it */
    const char *name; /* NULL if none does */
};

static int find_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct object_search *search = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - part->p_vaddr < part->p_memsz) {
            search->base = info->dlpi_addr;
            search->name = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
        }
    return search->name != NULL;
}

/* dladdr() would wait for a thread in dlopen(), whose constructors may be waiting for our lock. */
static void describe_stack(char text[static MAX_STACK_TEXT], void *const *frames, size_t count)
{
    const char *last_name = NULL;
    size_t length = (size_t)snprintf(text, MAX_STACK_TEXT, STACK_PREFIX);
    for (size_t i = 0; i < count; i++) {
        struct object_search call = {.address = (uintptr_t)frames[i] - 1};
        char path[PATH_MAX], escaped[MAX_STACK_TEXT] = "";
        if (!dl_iterate_phdr(find_object, &call) ||
            (call.name != last_name && !realpath(call.name, path)))
            continue;
        if (call.name != last_name)
            escape(escaped, path);
        last_name = call.name;
        const int added = snprintf(text + length, MAX_STACK_TEXT - length, "%" PRIxPTR "%s%s|",
                                   call.address - call.base, *escaped ? "@" : "", escaped);
        if (length + (size_t)added >= MAX_STACK_TEXT)
            break;
        length += (size_t)added;
    }
    text[length] = '\0';
}

static uint32_t native_location(void *const *frames, size_t count)
{
    static struct hash_table known;
    const uint64_t key = audit_hash_bytes(frames, count * sizeof *frames, 0);
    uint32_t location = (uint32_t)audit_table_get(&known, key);
    if (!location) {
        char text[MAX_STACK_TEXT];
        describe_stack(text, frames, count);
        location = audit_text(text);
        audit_put(&known, key, location);
    }
    return location;
}

uint32_t audit_python_location(const struct python_frame *frames, size_t count, uint32_t caller)
{
    while (count-- > 0) {
        char text[sizeof frames->file + 16];
        snprintf(text, sizeof text, "%s:%d", frames[count].file, frames[count].line);
        caller = audit_called_text(text, caller);
    }
    return caller;
}

uint32_t audit_location(const struct call_stack *stack)
{
    return stack->native_count ? native_location(stack->native, stack->native_count)
                               : audit_python_location(stack->python, stack->python_count, 0);
}

uint32_t audit_caller(void)
{
    void *frames[MAX_NATIVE_FRAMES];
    const uint32_t in_python = audit_location_hooks.python_location();
    return in_python ? in_python
                     : native_location(frames, audit_native_frames(frames, MAX_NATIVE_FRAMES));
}
