#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the program's name */
#endif

#include "recorder.h"

#include "audit/containers/hash_table.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct audit_settings audit_settings;

static FILE *part;
static const char *backend_name;
static uint64_t written;
static struct hash_table texts, said;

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
    char line[AUDIT_MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_line(line);
}

void audit_long_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (part)
        end_line(vfprintf(part, format, arguments));
    va_end(arguments);
}

void audit_once(const char *format, ...)
{
    char line[AUDIT_MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const uint64_t key = audit_key_with_text(0, line);
    if (!audit_table_get(&said, key))
        write_line(line);
    audit_table_put(&said, key, true);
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

uint32_t audit_called_text(const char *text, uint32_t caller)
{
    const uint64_t key = audit_key_with_text(caller, text);
    if (audit_table_get(&texts, key))
        return (uint32_t)audit_table_get(&texts, key);
    const uint32_t number = (uint32_t)texts.count + 1;
    if (!audit_table_put(&texts, key, number))
        audit_stop(OUT_OF_MEMORY);
    audit_line("text %" PRIu32 " %s", number, *text ? text : "?");
    if (caller)
        audit_line("called %" PRIu32 " %" PRIu32, number, caller);
    return number;
}

uint32_t audit_text(const char *text)
{
    return audit_called_text(text, 0);
}
