#include "recordings.h"

#include "audit/recording/reader.h"
#include "cmocka_prelude.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

const char *sealed_lines(const char *lines)
{
    size_t count = 1;
    for (const char *at = lines; (at = strchr(at, '\n')); at++)
        count++;
    return text_of("wrongrows-recording 1\n%send %zu\n", lines, count);
}

const char *refusal_of(const char *bytes, size_t size, struct recording *recording)
{
    FILE *in = size ? fmemopen((void *)bytes, size, "r") : fopen("/dev/null", "r");
    assert_non_null(in);
    const char *refusal = recording_parse(in, "it", recording);
    fclose(in);
    return refusal;
}

const struct recording *recording_of_lines(const char *lines)
{
    struct recording *recording = allocate(1, sizeof *recording);
    const char *text = sealed_lines(lines), *refusal = refusal_of(text, strlen(text), recording);
    if (refusal)
        fail_msg("%s", refusal);
    return recording;
}

const char *findings_as_text(const struct analysis *analysis)
{
    static const char *const kinds[] = {FINDING_WORDS}, *const levels[] = {LEVEL_WORDS};
    static const char *const roles[] = {ROLE_WORDS};
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        const struct finding *finding = &analysis->findings.items[i];
        fprintf(out, "%s %s:", levels[finding->level], kinds[finding->kind]);
        for (size_t j = 0; j < finding->participant_count; j++)
            fprintf(out, "%s %s %s", j ? "," : "", finding->participants[j].name,
                    roles[finding->participants[j].role]);
        if (finding->bytes)
            fprintf(out, "; %" PRIu64 " bytes at %" PRIx64, finding->bytes, finding->address);
        if (finding->count != 1)
            fprintf(out, "; %" PRIu64 " times", finding->count);
        assert_int_equal(finding->doubt != NULL, finding->level == LEVEL_POSSIBLE);
        fputc('\n', out);
    }
    return capture_end(&capture);
}

static const char *expanded(const char *lines)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputs(SETTING, out);
    for (const char *at = lines; *at; at++) {
        if ((*at == 'K' || *at == 'P') && isdigit((unsigned char)at[1])) {
            fprintf(out, "kernel %c 2 1 1 32 1 1 %s %s", at[1],
                    *at == 'K' ? "full" : "programmatic", at[2] == '(' ? "" : "-");
            at++;
        } else if (*at != '(' && *at != ')') {
            fputc(*at == ';' ? '\n' : *at, out);
        }
    }
    return capture_end(&capture);
}

struct analysis analysis_of(const char *lines)
{
    return analyse(recording_of_lines(expanded(lines)));
}

static struct analysis analysis_of_text(const char *sealed, bool unfinished)
{
    struct recording *recording = allocate(1, sizeof *recording);
    const char *refusal = refusal_of(sealed, strlen(sealed), recording);
    if (refusal)
        fail_msg("%s", refusal);
    recording->unfinished = unfinished;
    return analyse(recording);
}

static bool has_error(const struct analysis *analysis, uint64_t key)
{
    for (size_t i = 0; i < analysis->findings.count; i++)
        if (analysis->findings.items[i].key == key)
            return analysis->findings.items[i].level == LEVEL_ERROR;
    return false;
}

size_t check_early_errors(const char *sealed, size_t cuts)
{
    const struct analysis whole = analysis_of_text(sealed, false);
    const struct strings lines = split(sealed, '\n');
    const size_t last = lines.count - 1, step = last / cuts + 1;
    size_t errors = 0;
    for (size_t count = (last - 1) % step + 1; count <= last; count += step) {
        const void *mark = arena_mark();
        const char *text = join((struct strings){lines.items, count}, "\n");
        const struct analysis early = analysis_of_text(text_of("%s\nend %zu\n", text, count), true);
        errors = 0;
        for (size_t i = 0; i < early.findings.count; i++) {
            const struct finding *finding = &early.findings.items[i];
            if (finding->level != LEVEL_ERROR || finding->known_issue)
                continue;
            if (!has_error(&whole, finding->key))
                fail_msg("after line %zu, \"%s\", there is\n%sbut in the end\n%s", count,
                         lines.items[count - 1], findings_as_text(&early),
                         findings_as_text(&whole));
            errors++;
        }
        arena_free_between(mark, arena_mark());
    }
    return errors;
}

void check_findings(const char *lines, const char *expected, const char *file, int line)
{
    const struct analysis analysis = analysis_of(lines);
    const char *found = findings_as_text(&analysis);
    if (fnmatch(expected, found, 0) || split(found, '\n').count != split(expected, '\n').count)
        _assert_string_equal(found, expected, file, line);
    _assert_true(!analysis.coverage.lost, "nothing is lost", file, line);
    check_early_errors(sealed_lines(expanded(lines)), 100);
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(((*state >> 32) * limit) >> 32);
}

int free_arena(void **state)
{
    (void)state;
    arena_free();
    return 0;
}
