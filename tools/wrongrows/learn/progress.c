#include "progress.h"

#include "system/files.h"
#include "wrongrows/bundle/source.h"

#include <ctype.h>
#include <string.h>

#define EVENT_NAMES STRINGS("started", "hinted", "solved")
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r"

static char *saved_text(void)
{
    return path_is_taken(PROGRESS_FILE) ? file_read(PROGRESS_FILE, NULL) : text_of("%s", "");
}

struct learner learner_load(void)
{
    char *text = saved_text();
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const struct strings lines = split(replaced(text, BYTE_ORDER_MARK, ""), '\n');
    struct learner learner = {0};
    for (size_t i = 0; i < lines.count; i++) {
        char *rest;
        const char *word = strtok_r(text_of("%s", lines.items[i]), SPACES, &rest);
        if (!word)
            continue;
        const char *puzzle = strtok_r(NULL, SPACES, &rest);
        const size_t event = index_of(EVENT_NAMES, word);
        if (event == LEARNING_EVENTS || !puzzle || strtok_r(NULL, SPACES, &rest))
            die(PROGRESS_FILE
                ", line %zu: it should be started, hinted or solved, and then a name. "
                "Correct the line, or remove the file to start again",
                i + 1);
        APPEND(learner.puzzles[event], puzzle);
    }
    return learner;
}

void learner_note(struct learner *learner, enum learning_event event, const char *puzzle)
{
    APPEND(learner->puzzles[event], puzzle);
    struct strings lines = split(saved_text(), '\n');
    APPEND(lines, text_of("%s %s\n", EVENT_NAMES.items[event], puzzle));
    const char *text = join(lines, "\n");
    const char *fault = file_write(PROGRESS_FILE, text, strlen(text));
    if (fault)
        die("%s", fault);
}

size_t learner_count(const struct learner *learner, enum learning_event event, const char *puzzle)
{
    size_t count = 0;
    for (size_t i = 0; i < learner->puzzles[event].count; i++)
        count += same(learner->puzzles[event].items[i], puzzle);
    return count;
}

const char *learner_latest(const struct learner *learner)
{
    const struct strings started = learner->puzzles[STARTED];
    return started.count ? started.items[started.count - 1] : "";
}
