#include "parts.h"

#include "reader.h"
#include "reading.h"
#include "source_lines.h"
#include "system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RESERVE = 1 << 12, /* kept back from the size limit, for the last notes and the seal */
    CHUNK_BYTES = 4 << 20
};

struct part {
    const char *path, *copy_path;
    uint64_t offset; /* of its first line that has not been taken */
    bool begun, stopped, has_copy;
    struct reading reading;
    struct recording recording;
};

struct parts {
    const char *folder, *chunk_path;
    LIST_OF(struct part *) list; /* by name */
    struct hash_table by_name;
    uint64_t bytes, processes;
    struct progress progress;
    bool keeps_text, keeps_stacks, full;
    const char *failure; /* of a file */
    FILE *copy;          /* of the part at hand, or NULL */
    char chunk[CHUNK_BYTES];
};

struct parts *parts_in(const char *folder)
{
    struct parts *parts = allocate(1, sizeof *parts);
    parts->folder = folder;
    parts->chunk_path = text_of("%s/.chunk", folder);
    return parts;
}

void parts_keep_text(struct parts *parts)
{
    parts->keeps_text = true;
}

static void fail(struct parts *parts, const char *verb, const char *path)
{
    if (!parts->failure)
        parts->failure = text_of("cannot %s %s: %s", verb, path, strerror(errno));
}

/* ---- Lines */

static void read_line(struct parts *parts, struct part *part, char *line, size_t length)
{
    if (parts->keeps_text && !parts->copy) {
        parts->copy = fopen(part->copy_path, part->has_copy ? "a" : "w");
        part->has_copy = true;
        if (!parts->copy)
            fail(parts, "write", part->copy_path);
    }
    if (parts->copy) {
        fwrite(line, 1, length, parts->copy);
        fputc('\n', parts->copy);
    }
    parts->bytes += length + 1;
    parts->progress.lines++;
    parts->progress.kernels_traced += line_starts(line, "seen ");
    struct reading *reading = &part->reading;
    if (reading->fields.problem)
        return;
    reading->line++;
    reading->fields.rest = line;
    read_fact(reading, take_word(&reading->fields, "the first word"));
    take_end(&reading->fields);
}

static void stop_with_loss(struct parts *parts, struct part *part, const char *loss)
{
    char *line = text_of("lost %s", loss);
    read_line(parts, part, line, strlen(line));
    part->stopped = true;
}

static bool is_about_run(const char *line)
{
    return is_one_of(text_copy(line, strcspn(line, " ")), RUN_WORDS);
}

static void take_line(struct parts *parts, struct part *part, char *line, size_t length)
{
    const bool starts = line_starts(line, "process ");
    parts->processes += starts;
    part->begun |= starts;
    parts->full = parts->processes > MAX_PROCESSES ||
                  parts->bytes + length > ((uint64_t)MAX_RECORDING_MIB << 20) - RESERVE;
    if (parts->full)
        stop_with_loss(parts, part,
                       text_of("the recording reached its limit of %d MiB or %d processes",
                               MAX_RECORDING_MIB, MAX_PROCESSES));
    else if (!part->begun && !is_about_run(line))
        stop_with_loss(parts, part, "a process's part has no beginning");
    else if (length)
        read_line(parts, part, line, length);
}

/* Each of the lines ends with a newline. */
static void take_lines(struct parts *parts, struct part *part, char *lines, size_t size)
{
    for (char *line = lines, *end; line < lines + size && !part->stopped; line = end + 1) {
        end = memchr(line, '\n', (size_t)(lines + size - line));
        *end = '\0';
        take_line(parts, part, line, (size_t)(end - line));
    }
}

static void resolve_and_take(struct parts *parts, struct part *part, size_t size)
{
    FILE *file = fopen(parts->chunk_path, "w");
    if (!file || (fwrite(parts->chunk, 1, size, file) != size) | fclose(file)) {
        fail(parts, "write", parts->chunk_path);
        return;
    }
    resolve_locations(parts->chunk_path);
    file = fopen(parts->chunk_path, "r");
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; file && (length = getline(&line, &capacity, file)) > 0;)
        take_lines(parts, part, line, (size_t)length);
    free(line);
    if (!file || ferror(file) | fclose(file))
        fail(parts, "read", parts->chunk_path);
}

/* ---- Chunks */

/* How many of the bytes are whole lines. `damaged` says whether the next can never become one. */
static size_t whole_lines(const char *bytes, size_t size, bool *has_stacks, bool *damaged)
{
    const size_t clean = strnlen(bytes, size);
    for (size_t at = 0;;) {
        const char *end = memchr(bytes + at, '\n', clean - at);
        const size_t length = end ? (size_t)(end - bytes) - at : clean - at;
        if (!end || length >= MAX_LINE_BYTES) {
            *damaged = length >= MAX_LINE_BYTES || memchr(bytes + at, '\n', size - at);
            return at;
        }
        *has_stacks |=
            bytes[at] == 't' && line_starts(bytes + at, "text ") &&
            line_starts(bytes + at + 5 + strspn(bytes + at + 5, "0123456789"), " " STACK_PREFIX);
        at += length + 1;
    }
}

/*
 * Whether the line that began so could have been about earlier work. Any other only starts
 * something that never ran, or ends a wait that nothing followed. A graph that is unfinished at the
 * end of the part was never launched, so the reader takes it.
 */
static bool mattered(const char *start)
{
    static const char *const words[] = {"touch ",  "clash ",      "seen ", "changed ", "data ",
                                        "unseen ", "unfollowed ", "lost ", "process "};
    for (size_t i = 0; i < LENGTH(words) && *start; i++) {
        const size_t length = strnlen(start, strlen(words[i]));
        if (strncmp(start, words[i], length) == 0)
            return true;
    }
    return false;
}

/* Returns how many bytes it took. Once the process has `ended`, no half line will be whole. */
static size_t take_chunk(struct parts *parts, struct part *part, bool ended)
{
    if (part->stopped || parts->full || parts->failure)
        return 0;
    const int file = open(part->path, O_RDONLY | O_CLOEXEC);
    const ssize_t size =
        file < 0 ? -1 : pread(file, parts->chunk, CHUNK_BYTES - 1, (off_t)part->offset);
    if (size < 0 && ended)
        fail(parts, "read", part->path);
    if (file >= 0)
        close(file);
    if (size <= 0)
        return 0;
    parts->chunk[size] = '\0';
    bool has_stacks = false, damaged = false;
    const size_t whole = whole_lines(parts->chunk, (size_t)size, &has_stacks, &damaged);
    part->offset += whole;
    if (has_stacks && !parts->keeps_stacks)
        resolve_and_take(parts, part, whole);
    else if (whole)
        take_lines(parts, part, parts->chunk, whole);
    else if (ended && (damaged || mattered(parts->chunk)))
        stop_with_loss(parts, part, "a process ended in the middle of a line");
    if (parts->copy && ferror(parts->copy) | fclose(parts->copy))
        fail(parts, "write", part->copy_path);
    parts->copy = NULL;
    return whole;
}

/* ---- The folder */

static void add_part(struct parts *parts, const char *name)
{
    struct part *part = allocate(1, sizeof *part);
    part->path = joined(parts->folder, "/", name);
    part->copy_path = text_of("%s/.%s.copy", parts->folder, name);
    part->reading = (struct reading){.format = RECORDING_FORMAT, .recording = &part->recording};
    table_put(&parts->by_name, audit_key_with_text(0, name), part);
    APPEND(parts->list, part);
    for (struct part **at = &parts->list.items[parts->list.count - 1];
         at > parts->list.items && strcmp(at[-1]->path, part->path) > 0; at--) {
        at[0] = at[-1];
        at[-1] = part;
    }
}

static bool find_new_parts(struct parts *parts)
{
    DIR *folder = opendir(parts->folder);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' &&
            !table_get(&parts->by_name, audit_key_with_text(0, entry->d_name)))
            add_part(parts, entry->d_name);
    closedir(folder);
    return true;
}

bool parts_follow(struct parts *parts)
{
    bool is_behind = false;
    find_new_parts(parts);
    for (size_t i = 0; i < parts->list.count; i++)
        is_behind |= take_chunk(parts, parts->list.items[i], false) > CHUNK_BYTES / 2;
    return is_behind;
}

void parts_finish(struct parts *parts)
{
    if (!find_new_parts(parts))
        fail(parts, "read", parts->folder);
    for (size_t i = 0; i < parts->list.count; i++)
        while (take_chunk(parts, parts->list.items[i], true))
            continue;
}

struct progress parts_progress(const struct parts *parts)
{
    return parts->progress;
}

const char *parts_recording(const struct parts *parts, struct recording *recording)
{
    *recording = (struct recording){0};
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct part *part = parts->list.items[i];
        if (part->reading.fields.problem)
            return text_of("the recording, line %u of a process's part: %s", part->reading.line,
                           part->reading.fields.problem);
        recording_extend(recording, &part->recording);
        if (part->recording.failure)
            recording->failure = part->recording.failure;
    }
    return parts->failure;
}

static bool append_file(const char *path, FILE *out)
{
    FILE *in = fopen(path, "r");
    char block[1 << 16];
    for (size_t size; in && (size = fread(block, 1, sizeof block, in));)
        fwrite(block, 1, size, out);
    return in && !(ferror(in) | fclose(in));
}

const char *parts_write(const struct parts *parts, FILE *out)
{
    if (parts->failure)
        return parts->failure;
    fprintf(out, "%s %d\n", RECORDING_MAGIC, RECORDING_FORMAT);
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct part *part = parts->list.items[i];
        if (part->has_copy && !append_file(part->copy_path, out))
            return text_of("cannot read %s: %s", part->copy_path, strerror(errno));
    }
    fprintf(out, "end %" PRIu64 "\n", parts->progress.lines + 1);
    return fflush(out) || ferror(out) ? text_of("cannot write the recording: %s", strerror(errno))
                                      : NULL;
}

const char *recording_join(const char *folder, FILE *out)
{
    struct parts *parts = parts_in(folder);
    parts->keeps_text = parts->keeps_stacks = true;
    parts_finish(parts);
    return parts_write(parts, out);
}
