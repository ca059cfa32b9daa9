#include "reader.h"

#include "reading.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static uint32_t read_format(struct fields *fields, const char *word)
{
    if (!same(word + (strncmp(word, "\xef\xbb\xbf", 3) ? 0 : 3), RECORDING_MAGIC))
        refuse(fields, "this is not a recording, which starts with '%s'", RECORDING_MAGIC);
    const uint64_t format = take_number(fields, "the format", 1, UINT32_MAX);
    if (format > RECORDING_FORMAT)
        refuse(fields, "format %" PRIu64 " needs a newer wrongrows; this one reads format %d",
               format, RECORDING_FORMAT);
    return (uint32_t)format;
}

static void read_end(struct reading *reading, uint32_t before)
{
    const uint64_t count = take_number(&reading->fields, "the number of lines", 0, UINT64_MAX);
    if (count != before)
        refuse(&reading->fields, "the recording was edited: it has %u lines, and had %" PRIu64,
               before, count);
}

static const char *too_large(const char *name)
{
    return text_of("%s is larger than the limit of %d MiB", name, MAX_RECORDING_MIB);
}

static void check_bytes(struct fields *fields, const struct lines *lines, const char *line)
{
    if (lines->number == 1 && (!strncmp(line, "\xff\xfe", 2) || !strncmp(line, "\xfe\xff", 2)))
        refuse(fields, "the file is in UTF-16; save it as UTF-8");
    if (strlen(line) < lines->length)
        refuse(fields, "it has a NUL byte, and a recording is text");
    if (lines->length >= MAX_LINE_BYTES)
        refuse(fields, "it is longer than the limit of %d bytes", MAX_LINE_BYTES);
}

const char *recording_parse(FILE *in, const char *name, struct recording *recording)
{
    *recording = (struct recording){0};
    struct reading reading = {.recording = recording};
    struct fields *fields = &reading.fields;
    struct lines *lines = allocate(1, sizeof *lines);
    lines->in = in;
    uint32_t count = 0;
    bool sealed = false;
    while ((fields->rest = next_line(lines))) {
        if (lines->bytes > (uint64_t)MAX_RECORDING_MIB << 20)
            return too_large(name);
        if (!lines->length)
            continue;
        reading.line = lines->number;
        check_bytes(fields, lines, fields->rest);
        const char *word = take_word(fields, "the first word");
        const bool last = same(word, "end");
        if (!count)
            reading.format = read_format(fields, word);
        else if (sealed)
            refuse(fields, "there is more after the 'end' line");
        else if (last)
            read_end(&reading, count);
        else if (!lines->ended && !fields->problem)
            break;
        else
            read_fact(&reading, word);
        take_end(fields);
        if (fields->problem)
            return text_of("%s, line %u: %s", name, lines->number, fields->problem);
        sealed = last;
        count++;
    }
    if (ferror(in))
        return text_of("cannot read %s: %s", name, strerror(errno));
    if (!count)
        return text_of("%s is empty", name);
    return sealed ? NULL
                  : text_of("%s, line %u: the recording is cut short, with no 'end' line", name,
                            lines->number);
}

const char *recording_read(const char *path, struct recording *recording)
{
    FILE *in = fopen(path, "rb");
    if (!in)
        return text_of("cannot read %s: %s", path, strerror(errno));
    struct stat node;
    const bool large = !fstat(fileno(in), &node) && node.st_size > (off_t)MAX_RECORDING_MIB << 20;
    const char *problem = large ? too_large(path) : recording_parse(in, path, recording);
    fclose(in);
    return problem;
}

bool recording_extend(struct recording *recording, const struct recording *more)
{
    struct hash_table notes = {0};
    for (size_t i = 0; i < recording->notes.count; i++) {
        const struct note *note = recording->notes.items[i];
        table_put(&notes, audit_key_with_text(note->kind, note->text), note);
    }
    for (size_t i = 0; i < more->notes.count; i++) {
        const struct note *note = more->notes.items[i];
        struct note *known = table_get(&notes, audit_key_with_text(note->kind, note->text));
        if (known)
            known->count += note->count;
        else
            APPEND(recording->notes, memcpy(allocate(1, sizeof *note), note, sizeof *note));
    }
    for (size_t i = 0; i < more->chainings.count; i++) {
        APPEND(recording->chainings, more->chainings.items[i]);
        recording->chainings.items[recording->chainings.count - 1].process +=
            recording->processes.count;
    }
    for (size_t i = 0; i < more->working_streams.count; i++)
        APPEND(recording->working_streams, more->working_streams.items[i]);
    recording->held |= more->held;
    recording->overtaken |= more->overtaken;
    recording->stalled |= more->stalled;
    for (size_t i = 0; i < more->processes.count; i++)
        APPEND(recording->processes, more->processes.items[i]);
    recording->hidden |= more->hidden;
    return recording->processes.count <= MAX_PROCESSES;
}
