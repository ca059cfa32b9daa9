#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the program's name, and for dladdr1() */
#endif

#include "recorder.h"

#include "containers.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_TEXT = 8000, MAX_FRAMES = 24 };

struct audit_settings audit_settings;

static FILE *part;
static const char *backend_name;
static uint64_t written;
static struct audit_table texts, said;
static uint32_t text_count, op_count;

bool audit_recording(void)
{
    return part != NULL;
}

static void close_part(void)
{
    if (!part)
        return;
    __fpurge(part);
    fclose(part);
    part = NULL;
}

void audit_stop(const char *reason)
{
    if (!part)
        return;
    fprintf(part, "lost %s\n", reason);
    if (fflush(part) != 0 || ferror(part)) {
        /* A part that merely ends would look whole, so make room to say that it is not. */
        __fpurge(part);
        rewind(part);
        if (ftruncate(fileno(part), 0) == 0)
            dprintf(fileno(part), "process %s ?\nlost %s\n", backend_name, reason);
    }
    close_part();
}

void audit_flush(void)
{
    if (part && (fflush(part) != 0 || ferror(part)))
        audit_stop("the recording could not be written; set TMPDIR to a folder with more room");
}

static void end_line(int length)
{
    fputc('\n', part);
    written += (uint64_t)length + 1;
    if (written > ((uint64_t)MAX_PART_MIB - 1) << 20)
        audit_stop("a process filled its part of the recording; audit a shorter run");
}

static void write_line(char *line)
{
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    if (part)
        end_line(fprintf(part, "%s", line));
}

void audit_line(const char *format, ...)
{
    char line[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_line(line);
}

void audit_once(const char *format, ...)
{
    char line[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const uint64_t key = audit_hash(line, strlen(line), 0);
    if (!audit_get(&said, key))
        write_line(line);
    audit_put(&said, key, true);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

bool audit_start(const char *backend)
{
    const char *folder = getenv(AUDIT_FOLDER);
    if (!folder || !*folder)
        return false;
    audit_settings = (struct audit_settings){.launches = setting(AUDIT_LAUNCHES, DEFAULT_LAUNCHES),
                                             .skip = setting(AUDIT_SKIP, 0),
                                             .order = (uint32_t)setting(AUDIT_ORDER, 0),
                                             .values = setting(AUDIT_VALUES, 0) == 1};
    /* The names sort by when the processes started. */
    char path[PATH_MAX];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(path, sizeof path, "%s/%012lld%09ld-%d.part", folder, (long long)now.tv_sec,
             now.tv_nsec, (int)getpid());
    if (!(part = fopen(path, "wxe"))) {
        fprintf(stderr, "wrongrows: %s is not audited: cannot write in %s: %s\n",
                program_invocation_short_name, folder, strerror(errno));
        return false;
    }
    pthread_atfork(NULL, NULL, close_part); /* a forked child must not write into its parent's */
    backend_name = backend;
    audit_line("process %s %s", backend, program_invocation_short_name);
    audit_flush();
    return true;
}

uint32_t audit_text(const char *text)
{
    const uint64_t key = audit_hash(text, strlen(text), 0);
    if (!audit_get(&texts, key)) {
        audit_put(&texts, key, ++text_count);
        audit_line("text %" PRIu32 " %s", text_count, *text ? text : "?");
    }
    return (uint32_t)audit_get(&texts, key);
}

/* Appends "OFFSET@OBJECT|" for the call that returns to `address`. */
static void add_frame(char *stack, const char *address)
{
    Dl_info symbol;
    struct link_map *object;
    char path[PATH_MAX];
    if (!dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(*object->l_name ? object->l_name : "/proc/self/exe", path))
        return;
    const size_t length = strlen(stack);
    const int added = snprintf(stack + length, MAX_TEXT / 2 - length, "%" PRIxPTR "@%s|",
                               (uintptr_t)address - 1 - object->l_addr, path);
    if (length + (size_t)added >= MAX_TEXT / 2)
        stack[length] = '\0';
}

uint32_t audit_caller_unlocked(void (*unlock)(void), void (*lock)(void))
{
    void *frames[MAX_FRAMES];
    unlock();
    const int count = backtrace(frames, MAX_FRAMES);
    lock();
    const uint64_t key = audit_hash(frames, (size_t)count * sizeof *frames, 1);
    if (!audit_get(&texts, key)) {
        char stack[MAX_TEXT / 2] = STACK_PREFIX;
        unlock();
        for (int i = 0; i < count; i++)
            add_frame(stack, frames[i]);
        lock();
        audit_put(&texts, key, audit_text(stack));
    }
    return (uint32_t)audit_get(&texts, key);
}

static void no_lock(void)
{
}

uint32_t audit_caller(void)
{
    return audit_caller_unlocked(no_lock, no_lock);
}

static int write_fields(const struct task *task)
{
    static const char *const spaces[] = {SPACE_WORDS};
    const struct extent to = task->to, from = task->from;
    const char *arguments = task->arguments ? task->arguments : "?";
    switch (task->kind) {
    case TASK_KERNEL:
        return fprintf(part, " %u %u %u %u %u %u %u %s %s", task->name, task->grid[0],
                       task->grid[1], task->grid[2], task->block[0], task->block[1], task->block[2],
                       task->programmatic ? "programmatic" : "full", *arguments ? arguments : "-");
    case TASK_COPY:
        return fprintf(
            part, " %s %" PRIx64 " %" PRIu64 " %s %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
            spaces[task->to_space], to.address, to.pitch, spaces[task->from_space], from.address,
            from.pitch, to.width, to.rows);
    case TASK_MEMSET:
        return fprintf(part, " %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %u", to.address,
                       to.pitch, to.width, to.rows, task->value);
    case TASK_ALLOC:
    case TASK_FREE:
        return fprintf(part, " %" PRIx64 " %" PRIu64, to.address, to.width);
    case TASK_RECORD:
    case TASK_WAIT:
        return fprintf(part, " %u", task->event);
    case TASK_OPAQUE:
        return fprintf(part, " %u", task->name);
    default:
        return 0;
    }
}

static void write_task(int length, const struct task *task)
{
    static const char *const kinds[] = {TASK_WORDS};
    length += fprintf(part, " %u %s", task->location, kinds[task->kind]);
    end_line(length + write_fields(task));
}

uint32_t audit_op(uint32_t stream, uint32_t thread, const struct task *task)
{
    op_count++;
    if (part)
        write_task(fprintf(part, "op %u %u %u", op_count, stream, thread), task);
    return op_count;
}

uint32_t audit_launch(uint32_t stream, uint32_t thread, uint32_t location, uint32_t graph,
                      bool traced)
{
    audit_line("launch %u %u %u %u %u %s", ++op_count, stream, thread, location, graph,
               traced ? "looked" : "passed");
    return op_count;
}

uint32_t audit_last_op(void)
{
    return op_count;
}

void audit_node(uint32_t graph, uint32_t node, const struct task *task)
{
    if (part)
        write_task(fprintf(part, "node %u %u", graph, node), task);
}

char *audit_add_argument(char *arguments, const void *bytes, size_t size)
{
    const size_t length = arguments ? strlen(arguments) : 0;
    char *longer = audit_resize(arguments, length + 2 * size + 2);
    if (!longer)
        return arguments;
    char *end = longer + length;
    if (length)
        *end++ = ',';
    for (const unsigned char *at = bytes; size > 0; at++, size--) {
        *end++ = "0123456789abcdef"[*at >> 4];
        *end++ = "0123456789abcdef"[*at & 15];
    }
    *end = '\0';
    return longer;
}
