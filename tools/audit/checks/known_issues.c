/* Reads known-issues.txt, and matches each race with it before races are merged by line. */
#include "checks.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .rodata\nknown_issues_text: .incbin \"tools/audit/checks/known-issues.txt\"\n"
        ".byte 0\n.popsection");
extern const char known_issues_text[] __attribute__((visibility("hidden")));

enum { LONGEST_PROLOGUE = 64 };

#define POSITION_WORDS "before-capture", "before-launch", "node"
enum position { BEFORE_CAPTURE, BEFORE_LAUNCH, IN_GRAPH };

struct pattern {
    enum role role;
    enum position position;
    const char *symbol;
};

struct patterns {
    struct pattern *items;
    size_t count;
};

struct issue_rule {
    struct known_issue issue;
    bool applies; /* to this process */
    uint64_t bytes;
    struct patterns one, other;
};

/* ---- Reading. The file is part of the program, so a mistake in it is no bad input. */

static unsigned choice(const char *word, const char *const *words, size_t count)
{
    const size_t index = index_of((struct strings){(const char **)words, count}, word);
    assert(index < count);
    return (unsigned)index;
}

static struct pattern read_pattern(struct strings words)
{
    static const char *const roles[] = {ROLE_WORDS}, *const positions[] = {POSITION_WORDS};
    assert(words.count == 3);
    return (struct pattern){choice(words.items[0], roles, LENGTH(roles)),
                            choice(words.items[1], positions, LENGTH(positions)), words.items[2]};
}

static bool uses_library(const struct process *process, struct strings words)
{
    assert(words.count == 2);
    for (size_t i = 0; i < process->libraries.count; i++)
        if (same(process->libraries.items[i].name, words.items[0]) &&
            fnmatch(words.items[1], process->libraries.items[i].version, 0) == 0)
            return true;
    return false;
}

static void read_key(const struct process *process, struct issue_rule *rule, const char *key,
                     const char *value)
{
    if (same(key, "library"))
        rule->applies |= uses_library(process, split(value, ' '));
    else if (same(key, "bytes"))
        rule->bytes = strtoull(value, NULL, 10);
    else if (same(key, "one"))
        APPEND(rule->one, read_pattern(split(value, ' ')));
    else if (same(key, "other"))
        APPEND(rule->other, read_pattern(split(value, ' ')));
    else if (same(key, "problem"))
        rule->issue.problem = value;
    else if (same(key, "workaround"))
        rule->issue.workaround = value;
    else
        assert(same(key, "issue"));
}

struct known_issues known_issues_for(const struct process *process)
{
    struct known_issues issues = {0};
    const struct strings lines = split(process->libraries.count ? known_issues_text : "", '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (!*line || *line == '#')
            continue;
        const char *key = text_copy(line, strcspn(line, " ")), *rest = line + strlen(key);
        const char *value = rest + strspn(rest, " ");
        if (same(key, "issue"))
            APPEND(issues, ((struct issue_rule){.issue.name = value}));
        assert(issues.count);
        read_key(process, &issues.items[issues.count - 1], key, value);
    }
    return issues;
}

/* ---- Matching */

/*
 * The kernels that one call of a library issues just before it begins a capture, or launches a
 * graph, are its *prologue*. They are alike and come from one source location, and their thread
 * issues nothing else until then. This gives the next work of that thread after them, or NULL at
 * the end; and in `last` the prologue's last kernel.
 */
static const struct submission *after_prologue(struct audit *audit, uint32_t op,
                                               const struct submission **last)
{
    const struct process *process = audit->process;
    const struct submission *first = *last = process->submissions.items[op];
    for (size_t length = 0; ++op < process->submissions.count && spend_budget(audit, 1);) {
        const struct submission *next = process->submissions.items[op];
        if (next->thread != first->thread)
            continue;
        if (next->graph || next->task->name != first->task->name || next->stream != first->stream ||
            next->location != first->location || ++length == LONGEST_PROLOGUE)
            return next;
        *last = next;
    }
    return NULL;
}

static bool has_position(struct audit *audit, struct operation operation, enum position position)
{
    const struct process *process = audit->process;
    if (operation.node || position == IN_GRAPH)
        return operation.node && position == IN_GRAPH;
    const struct submission *last, *next = after_prologue(audit, operation.op, &last);
    if (!next && audit->unfinished) /* the launch or the capture may be next */
        return true;
    if (position == BEFORE_LAUNCH)
        return next && next->graph && next->location == last->location &&
               next->stream == last->stream;
    const uint32_t issued = process->submissions.items[operation.op]->line;
    for (size_t i = LOWER_BOUND(process->captures.items, process->captures.count, begun, issued);
         i < process->captures.count && spend_budget(audit, 1); i++)
        if (process->captures.items[i].thread == last->thread)
            return !next || process->captures.items[i].begun < next->line;
    return false;
}

static bool fits(struct audit *audit, struct patterns patterns, const struct memory_access *access)
{
    const struct task *task = task_of(audit->process, access->operation);
    for (size_t i = 0; i < patterns.count && task->kind == TASK_KERNEL; i++)
        if (patterns.items[i].role == access->role &&
            fnmatch(patterns.items[i].symbol, audit->process->texts.items[task->name], 0) == 0 &&
            has_position(audit, access->operation, patterns.items[i].position))
            return true;
    return false;
}

static bool is_case_of(struct audit *audit, const struct issue_rule *rule,
                       const struct memory_access *one, const struct memory_access *other)
{
    return rule->applies && one->extent.width * one->extent.rows == rule->bytes &&
           fits(audit, rule->one, one) && fits(audit, rule->other, other);
}

const struct known_issue *known_issue_of(struct audit *audit, const struct memory_access *a,
                                         const struct memory_access *b)
{
    for (size_t i = 0; i < audit->known_issues.count; i++) {
        const struct issue_rule *rule = &audit->known_issues.items[i];
        if (is_case_of(audit, rule, a, b) || is_case_of(audit, rule, b, a))
            return &rule->issue;
    }
    return NULL;
}
