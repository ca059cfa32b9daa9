/* A fleet's changes, with each said once beside the GPUs that have it. */
#include "changes.h"

#include <search.h>
#include <stdint.h>
#include <string.h>

/* How much is shown without --all. */
enum { MOST_LINES = 12, MOST_SUBJECTS = 4, MOST_NODES = 12 };

/* Changes that differ only in their subjects, as when one GPU is in error throughout. */
struct line {
    const struct shared_change *first;
    struct strings subjects;
};

struct lines {
    struct line *items;
    size_t count;
};

static int by_wording(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    const int order = strcmp(a->subject, b->subject);
    return order ? order : strcmp(a->what, b->what);
}

static struct shared_change *find_or_add(struct digest *digest, struct change change)
{
    struct shared_change **found = tfind(&change, &digest->index, by_wording);
    if (found)
        return *found;
    struct shared_change *shared = allocate(1, sizeof *shared);
    shared->change = change;
    shared->change.subject = text_of("%s", change.subject);
    shared->change.what = text_of("%s", change.what);
    if (!tsearch(shared, &digest->index, by_wording))
        die("out of memory");
    APPEND(*digest, shared);
    return shared;
}

void digest_add(struct digest *digest, struct change change, const struct gpu_id *id)
{
    struct shared_change *shared = find_or_add(digest, change);
    if (shared->ids.count && shared->ids.items[shared->ids.count - 1] == id)
        return;
    APPEND(shared->ids, id);
    if (change.wrong * shared->change.trials > shared->change.wrong * change.trials) {
        shared->change.wrong = change.wrong;
        shared->change.trials = change.trials;
    }
    const struct change_meaning meaning = change_meanings[change.kind];
    const char *node = id->node->name;
    if (meaning.grade == GRADE_FAILURE &&
        (!digest->worse.count || digest->worse.items[digest->worse.count - 1] != node))
        APPEND(digest->worse, node);
    if (!*change.subject) {
        const struct problem problem = {meaning.name, gpu_id_name(id), shared->change.what,
                                        meaning.grade};
        APPEND(digest->problems, problem);
    }
}

static bool share_a_line(const struct shared_change *a, const struct shared_change *b)
{
    return a->ids.count == b->ids.count && a->ids.items[0] == b->ids.items[0] &&
           a->change.wrong == b->change.wrong && a->change.trials == b->change.trials &&
           same(a->change.what, b->change.what) &&
           memcmp(a->ids.items, b->ids.items, a->ids.count * sizeof(void *)) == 0;
}

/* What more GPUs have comes first. */
static struct lines lines_of(const struct digest *digest, enum change_kind kind)
{
    struct lines lines = {0};
    for (size_t i = 0; i < digest->count; i++) {
        const struct shared_change *shared = digest->items[i];
        if (shared->change.kind != kind)
            continue;
        size_t at = lines.count;
        while (at > 0 && !share_a_line(lines.items[at - 1].first, shared))
            at--;
        if (at == 0) {
            APPEND(lines, (struct line){0});
            at = lines.count;
            for (; at > 1 && lines.items[at - 2].first->ids.count < shared->ids.count; at--)
                lines.items[at - 1] = lines.items[at - 2];
            lines.items[at - 1] = (struct line){.first = shared};
        }
        APPEND(lines.items[at - 1].subjects, shared->change.subject);
    }
    return lines;
}

static const char *where(const struct digest *digest, const struct shared_change *shared, bool all)
{
    const enum change_kind kind = shared->change.kind;
    const long count = (long)shared->ids.count;
    const char *ids = gpu_ids_text(shared->ids, all ? SIZE_MAX : MOST_NODES);
    if (kind == NOT_COMPARED || kind == GPU_LOST)
        return text_of("%s: %s.", counted(count, kind == GPU_LOST ? "node" : "file"), ids);
    if (shared->ids.count == digest->gpus)
        return count == 1 ? "" : text_of("On all %ld GPUs.", count);
    return text_of("On %s: %s.", counted(count, "GPU"), ids);
}

static const char *rate(const struct shared_change *shared)
{
    const struct change *change = &shared->change;
    if (!change->wrong)
        return change->trials ? " in padding rows only" : "";
    return text_of(" in %s%ld/%ld trials", shared->ids.count > 1 ? "up to " : "", change->wrong,
                   change->trials);
}

static void print_kind(struct page *page, const struct digest *digest, enum change_kind kind,
                       bool all)
{
    const struct lines lines = lines_of(digest, kind);
    const bool every_subject = all || kind <= FAULT_APPEARED;
    if (lines.count)
        page_paragraph(page, HEADING, change_meanings[kind].heading);
    for (size_t i = 0; i < lines.count && (all || i < MOST_LINES); i++) {
        const struct line *line = &lines.items[i];
        const char *subjects =
            first_few(line->subjects, ", ", every_subject ? SIZE_MAX : MOST_SUBJECTS);
        const char *what = text_of("%s%s.", line->first->change.what, rate(line->first));
        page_item(page, joined(joined(subjects, ": ", what), " ", where(digest, line->first, all)));
    }
    if (!all && lines.count > MOST_LINES)
        page_item(page, text_of("And %zu more, which --all lists.", lines.count - MOST_LINES));
}

static bool has_kind(const struct digest *digest, enum change_kind kind)
{
    for (size_t i = 0; i < digest->count; i++)
        if (digest->items[i]->change.kind == kind)
            return true;
    return false;
}

void digest_print(struct page *page, const struct digest *digest, const char *baseline, bool all)
{
    for (enum change_kind kind = FIX_FAILS; kind < UNCHANGED; kind++)
        print_kind(page, digest, kind, all);
    if (!digest->gpus)
        return;
    const bool quiet = !digest->worse.count && !has_kind(digest, HARMLESS);
    const char *extent = digest->gpus == 1 ? ""
                                           : text_of("Compared %zu GPUs on %s.", digest->gpus,
                                                     counted((long)digest->nodes, "node"));
    page_paragraph(page, PLAIN, joined(extent, " ", quiet ? "No verdict changed." : ""));
    if (digest->worse.count)
        page_paragraph(page, BAD,
                       text_of("Worse than %s: %s.", baseline,
                               first_few(digest->worse, ", ", all ? SIZE_MAX : MOST_NODES)));
    else if (has_kind(digest, NOT_COMPARED))
        page_paragraph(page, BAD, "Nothing that was compared is worse, but not all was compared.");
    else
        page_paragraph(page, GOOD, text_of("Nothing is worse than in %s.", baseline));
}
