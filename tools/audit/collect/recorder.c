#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the program's name, and fopencookie() */
#endif

#include "recorder.h"

#include "audit/containers/hash_table.h"
#include "rank.h"
#include "steady.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PART_ROOM (((uint64_t)MAX_PART_MIB - 4) << 20)

struct audit_settings audit_settings;

static FILE *part;
static uint64_t written;
static struct hash_table texts, text_keys, said;

/* The file under `part`. */
static struct {
    char path[PATH_MAX];
    int descriptor;
    struct stat identity;
} file;

/* It is mapped, so it can be set without a descriptor, and when the disk is full. */
static struct process_status *status;

bool audit_recording(void)
{
    return part != NULL;
}

/* A program may close every descriptor, as a daemon does, and get our number for its own file. */
static bool descriptor_is_ours(void)
{
    struct stat now;
    return fstat(file.descriptor, &now) == 0 && now.st_dev == file.identity.st_dev &&
           now.st_ino == file.identity.st_ino;
}

/* It leaves 0, 1 and 2 free, or a program that has closed those would print into the part. */
static bool open_file(int flags)
{
    file.descriptor = open(file.path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
    if (file.descriptor >= 0 && file.descriptor <= STDERR_FILENO) {
        const int low = file.descriptor;
        file.descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    return file.descriptor >= 0 && fstat(file.descriptor, &file.identity) == 0;
}

static ssize_t write_file(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    const int programs_errno = errno;
    size_t done = 0;
    bool works = descriptor_is_ours() || open_file(0);
    while (works && done < size) {
        const ssize_t length = write(file.descriptor, bytes + done, size - done);
        works = length > 0 || (length < 0 && errno == EINTR);
        done += length > 0 ? (size_t)length : 0;
    }
    errno = programs_errno;
    return (ssize_t)done;
}

static void close_part(void)
{
    if (!part)
        return;
    __fpurge(part);
    fclose(part);
    part = NULL;
    if (descriptor_is_ours())
        close(file.descriptor);
}

/* A forked child must not write into its parent's files. */
static void leave_to_parent(void)
{
    close_part();
    status = NULL;
}

__attribute__((destructor)) static void note_exit(void)
{
    if (status)
        status->exited = true;
}

void audit_stop(const char *reason)
{
    if (!part)
        return;
    fprintf(part, "lost %s\n", reason);
    audit_flush();
    close_part();
}

void audit_flush(void)
{
    if (!part || (fflush(part) == 0 && !ferror(part)))
        return;
    status->could_not_write = true;
    close_part();
}

static void write_bytes(const char *bytes, size_t size)
{
    if (!part)
        return;
    fwrite(bytes, 1, size, part);
    written += size;
    if (written > PART_ROOM)
        audit_stop("a process filled its part of the recording; audit a shorter run");
}

void audit_something_new(void)
{
    audit_release_lines(write_bytes);
}

/* A run that will be compared or saved keeps every line for as long as it can. */
static bool may_drop_lines(void)
{
    return !audit_settings.keep_all || written > PART_ROOM / 4 * 3;
}

/* The line has room for its line end. */
static void write_line(char *line, size_t length, bool is_routine)
{
    if (!part)
        return;
    line[length] = '\n';
    if (!is_routine || audit_holds_too_much())
        audit_something_new();
    if (!is_routine || !may_drop_lines() || !audit_hold_line(line, length + 1, PART_ROOM - written))
        write_bytes(line, length + 1);
}

static void write_text(char *line, bool is_routine)
{
    size_t length = 0;
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    write_line(line, length, is_routine);
}

void audit_line(const char *format, ...)
{
    char line[AUDIT_MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_text(line, false);
}

void audit_routine_line(const char *format, ...)
{
    char line[AUDIT_MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    write_text(line, true);
}

void audit_long_line(bool is_routine, const char *start, const char *rest)
{
    const size_t first = strlen(start), second = strlen(rest);
    char *line = malloc(first + second + 1);
    if (!line) {
        audit_stop(OUT_OF_MEMORY);
        return;
    }
    stpcpy(stpcpy(line, start), rest);
    write_line(line, first + second, is_routine);
    free(line);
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
        write_text(line, false);
    audit_table_put(&said, key, true);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

static bool create_status(const char *path)
{
    struct process_status first = {.pid = getpid(), .could_not_write = true};
    snprintf(first.name, sizeof first.name, "%s", program_invocation_short_name);
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return false;
    void *mapped = write(descriptor, &first, sizeof first) == (ssize_t)sizeof first
                       ? mmap(NULL, sizeof first, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                       : MAP_FAILED;
    close(descriptor);
    status = mapped == MAP_FAILED ? NULL : mapped;
    return status != NULL;
}

/* The names sort by when the processes started. */
static bool create_files(const char *folder)
{
    char name[64], status_path[PATH_MAX];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(name, sizeof name, "%012lld%09ld-%d", (long long)now.tv_sec, now.tv_nsec,
             (int)getpid());
    snprintf(status_path, sizeof status_path, "%s/.%s" STATUS_ENDING, folder, name);
    snprintf(file.path, sizeof file.path, "%s/%s.part", folder, name);
    if (!create_status(status_path) || !open_file(O_CREAT | O_EXCL))
        return false;
    part = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_file});
    status->could_not_write = !part;
    return part != NULL;
}

bool audit_start(const char *backend)
{
    const char *folder = getenv(AUDIT_FOLDER);
    if (!folder || !*folder)
        return false;
    audit_settings = (struct audit_settings){
        .launches = setting(AUDIT_LAUNCHES, DEFAULT_LAUNCHES),
        .skip = setting(AUDIT_SKIP, 0),
        .order = (uint32_t)setting(AUDIT_ORDER, 0),
        .hold = (uint32_t)setting(AUDIT_HOLD, 0),
        .delay_ms = (uint32_t)setting(AUDIT_DELAY, DEFAULT_DELAY_MS),
        .values = setting(AUDIT_VALUES, 0) == 1,
        .keep_all = setting(AUDIT_VALUES, 0) == 1 || setting(AUDIT_KEEP_ALL, 0) == 1,
        .launches_given = setting(AUDIT_LAUNCHES, 0) > 0};
    if (!create_files(folder)) {
        fprintf(stderr, "wrongrows: %s is not audited: cannot write in %s: %s\n",
                program_invocation_short_name, folder, strerror(errno));
        return false;
    }
    pthread_atfork(NULL, NULL, leave_to_parent);
    audit_line("process %s %s", backend, program_invocation_short_name);
    const struct rank rank = audit_own_rank();
    if (rank.count)
        audit_line("rank %" PRIu32 " %" PRIu32, rank.number, rank.count);
    audit_flush();
    return true;
}

uint64_t audit_text_key(uint32_t number)
{
    return number ? audit_table_get(&text_keys, number) : 0;
}

/* A new text that has a `location` gets a line that links the two. */
static uint32_t linked_text(const char *text, const char *link, uint32_t location)
{
    const uint64_t key = audit_key_with_text(location, text);
    const uint32_t known = (uint32_t)audit_table_get(&texts, key);
    if (known)
        return known;
    const uint32_t number = (uint32_t)texts.count + 1;
    if (!audit_table_put(&texts, key, number) ||
        !audit_table_put(&text_keys, number, audit_key_with_text(audit_text_key(location), text)))
        audit_stop(OUT_OF_MEMORY);
    audit_line("text %" PRIu32 " %s", number, *text ? text : "?");
    if (location)
        audit_line("%s %" PRIu32 " %" PRIu32, link, number, location);
    return number;
}

uint32_t audit_called_text(const char *text, uint32_t caller)
{
    return linked_text(text, "called", caller);
}

uint32_t audit_defined_text(const char *symbol, uint32_t definition)
{
    return linked_text(symbol, "defined", definition);
}

uint32_t audit_text(const char *text)
{
    return audit_called_text(text, 0);
}
