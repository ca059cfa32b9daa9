/* Joining the processes' parts into one recording. */
#include "lines.h"
#include "reader.h"
#include "system/files.h"

#include <errno.h>
#include <string.h>

/* Kept back from the size limit, for the last notes and the seal. */
enum { RESERVE = 1 << 12 };

struct joining {
    FILE *out;
    uint64_t bytes, lines, processes;
    bool full;
    struct lines part;
};

static void put_line(struct joining *joining, const char *line)
{
    fputs(line, joining->out);
    fputc('\n', joining->out);
    joining->bytes += strlen(line) + 1;
    joining->lines++;
}

/*
 * Whether the line that began so could have been about earlier work. Any other only starts
 * something that never ran, or ends a wait that nothing followed.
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

static bool is_about_run(const char *line)
{
    return is_one_of(text_copy(line, strcspn(line, " ")), RUN_WORDS);
}

/* A graph that is unfinished at the end of the part was never launched, so the reader takes it. */
static void copy_part(struct joining *joining)
{
    struct lines *part = &joining->part;
    bool begun = false;
    for (const char *line; (line = next_line(part));) {
        const bool starts = strncmp(line, "process ", strlen("process ")) == 0;
        if (!part->ended || strlen(line) < part->length) {
            const bool last = part->length < MAX_LINE_BYTES && !part->ended;
            if (mattered(line) || (*line && !last) || part->ended)
                put_line(joining, "lost a process ended in the middle of a line");
            return;
        }
        joining->processes += starts;
        joining->full =
            joining->processes > MAX_PROCESSES ||
            joining->bytes + part->length > ((uint64_t)MAX_RECORDING_MIB << 20) - RESERVE;
        if (joining->full)
            return;
        begun |= starts;
        if (!begun && !is_about_run(line)) {
            put_line(joining, "lost a process's part has no beginning");
            return;
        }
        if (*line)
            put_line(joining, line);
    }
}

static const char *join_part(struct joining *joining, const char *path)
{
    FILE *in = fopen(path, "rb");
    if (in) {
        joining->part = (struct lines){.in = in};
        copy_part(joining);
    }
    const char *problem =
        !in || ferror(in) ? text_of("cannot read %s: %s", path, strerror(errno)) : NULL;
    if (in)
        fclose(in);
    return problem;
}

const char *recording_join(const char *folder, FILE *out)
{
    struct strings names;
    if (!folder_try_names(folder, &names))
        return text_of("cannot read %s: %s", folder, strerror(errno));
    struct joining *joining = allocate(1, sizeof *joining);
    joining->out = out;
    put_line(joining, text_of("%s %d", RECORDING_MAGIC, RECORDING_FORMAT));
    const char *problem = NULL;
    for (size_t i = 0; i < names.count && !problem && !joining->full; i++)
        if (names.items[i][0] != '.')
            problem = join_part(joining, joined(folder, "/", names.items[i]));
    if (problem)
        return problem;
    if (joining->full)
        put_line(joining, text_of("lost the recording reached its limit of %d MiB or %d processes",
                                  MAX_RECORDING_MIB, MAX_PROCESSES));
    fprintf(out, "end %llu\n", (unsigned long long)joining->lines);
    return fflush(out) || ferror(out) ? text_of("cannot write the recording: %s", strerror(errno))
                                      : NULL;
}
