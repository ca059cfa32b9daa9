#include "instruments.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "bug.h"

/* ---- Where wrong bytes came from: the inputs and expected rows of the last few trials */

/* A buffer on the host, as it is now (trial 0) or as it was in an earlier trial. */
struct known {
    struct rows rows;
    bool is_input;
    int trial;
};

struct origin {
    enum { FROM_ROW, FROM_POISON, FROM_ZEROS, FROM_UNKNOWN } kind;
    int row;
    const struct known *buffer;
    size_t shift; /* how far into the wrong row that row's first byte lies */
};

/* Stale data in the first wrong trial is recent, since the trials before it were right. */
enum { MAX_BUFFERS = 16, HISTORY = 4, WORD = 8 };

/* buffers[age]: this trial's at age 0, and then copies, from newest to oldest. */
static struct known buffers[1 + HISTORY][MAX_BUFFERS];
static int known_count;

static void forget_buffers(void)
{
    for (int age = 1; age <= HISTORY; age++)
        for (int i = 0; i < known_count; i++)
            free(buffers[age][i].rows.host);
    memset(buffers, 0, sizeof buffers);
    known_count = 0;
}

/* Notes a buffer, once. Returns NULL if there are too many to keep track of. */
static const struct known *know_buffer(struct rows rows, bool is_input)
{
    struct known *known = buffers[0];
    while (known < buffers[0] + known_count && known->rows.host != rows.host)
        known++;
    if (known == buffers[0] + MAX_BUFFERS)
        return NULL;
    known_count += known == buffers[0] + known_count;
    if (rows.count > known->rows.count)
        known->rows = rows;
    known->is_input |= is_input;
    return known;
}

/* Copies every known buffer as it stands at the end of this trial. */
static void remember_trial(int trial)
{
    for (int i = 0; i < known_count; i++) {
        struct known copy = buffers[0][i];
        const size_t size = total_size(copy.rows);
        copy.rows.host =
            memcpy(reallocate(buffers[HISTORY][i].rows.host, size), copy.rows.host, size);
        copy.trial = trial;
        for (int age = HISTORY; age > 1; age--)
            buffers[age][i] = buffers[age - 1][i];
        buffers[1][i] = copy;
    }
}

static bool matches(const char *row, size_t offset, struct origin origin)
{
    if (origin.kind != FROM_ROW || offset < origin.shift)
        return false;
    const size_t at = offset - origin.shift;
    return at + WORD <= row_size(origin.buffer->rows) &&
           memcmp(row + offset, row_bytes(origin.buffer->rows, origin.row) + at, WORD) == 0;
}

static bool search(const char *row, size_t offset, struct origin *origin)
{
    for (int age = 0; age <= HISTORY; age++)
        for (origin->buffer = buffers[age]; origin->buffer < buffers[age] + known_count;
             origin->buffer++)
            for (origin->row = 0; origin->row < origin->buffer->rows.count; origin->row++)
                if (matches(row, offset, *origin))
                    return true;
    return false;
}

/* The origin of the 8 bytes at `offset` in `row`. `likely` is tried first. */
static struct origin find_origin(const char *row, size_t offset, struct origin likely)
{
    if (matches(row, offset, likely))
        return likely;
    uint64_t word;
    memcpy(&word, row + offset, WORD);
    if (word == POISON * UINT64_C(0x0101010101010101) || word == UINT64_MAX /* NAN_POISON */)
        return (struct origin){.kind = FROM_POISON};
    if (word == 0)
        return (struct origin){.kind = FROM_ZEROS};
    struct origin in_place = {.kind = FROM_ROW}, shifted = {.kind = FROM_ROW, .shift = offset};
    if (search(row, offset, &in_place))
        return in_place;
    return search(row, offset, &shifted) ? shifted : (struct origin){.kind = FROM_UNKNOWN};
}

/* ---- The wrong rows, in words */

enum { MAX_EXPLAINED = 32, MAX_ORIGINS = 4, MAX_SEARCHES = 256 };

/* The first wrong trial's rows wait until its end, when all its expected rows are known. */
static struct wrong_row {
    struct checked_row checked;
    struct rows held; /* a copy of this one row */
} wrong_rows[MAX_EXPLAINED];

static int wrong_count;
static const struct state *state;
static const char *explanation;

void start_explain(const struct state *s)
{
    forget_buffers();
    state = s;
    wrong_count = 0;
    explanation = NULL;
}

void explain_input(struct rows input)
{
    know_buffer(input, true);
}

void explain_row(const struct checked_row *checked)
{
    if (explanation)
        return;
    know_buffer(checked->source, false);
    const char *got = row_bytes(checked->got, checked->row);
    const size_t size = row_size(checked->got);
    if (!checked->wrong || wrong_count++ >= MAX_EXPLAINED)
        return;
    struct wrong_row *wrong = &wrong_rows[wrong_count - 1];
    wrong->checked = *checked;
    wrong->held = slice(checked->got, checked->row, 1);
    wrong->held.data = wrong->held.host = memcpy(allocate(size, 1), got, size);
}

/* Such as " (request 3, padding)". */
static const char *whose(struct rows rows, int row, bool valid)
{
    const int request = bug.request ? bug.request(state, rows, row) : 0;
    if (request)
        return text_of(" (request %d%s)", request, valid ? "" : ", padding");
    return valid ? "" : " (padding)";
}

static const char *row_name(const struct known *buffer, int row)
{
    return text_of("%s%s row %d", buffer->is_input ? "" : "expected ", buffer->rows.name, row);
}

static const char *origin_name(struct origin origin)
{
    if (origin.kind == FROM_POISON)
        return "poison (never written)";
    if (origin.kind != FROM_ROW)
        return origin.kind == FROM_ZEROS ? "zeros" : "other values";
    const char *name = row_name(origin.buffer, origin.row);
    if (origin.buffer->trial)
        name = text_of("%s of trial %d", name, origin.buffer->trial);
    else
        name = text_of("%s%s", name, whose(origin.buffer->rows, origin.row, true));
    return origin.shift ? text_of("%s from byte %zu on", name, origin.shift) : name;
}

static bool same_origin(struct origin a, struct origin b)
{
    return a.kind == b.kind && a.buffer == b.buffer && a.row == b.row && a.shift == b.shift;
}

/* The distinct origins of a row's wrong words, and whether any word is right. */
static int find_origins(const struct wrong_row *wrong, struct origin *origins, bool *partly_right)
{
    const char *want = row_bytes(wrong->checked.want, wrong->checked.want_row);
    const size_t size = row_size(wrong->held);
    struct origin origin = {.kind = FROM_UNKNOWN};
    int count = 0, searches = 0;
    for (size_t i = 0; i < size; i += 8) {
        const size_t offset = i + 8 <= size ? i : size - 8;
        if (memcmp(wrong->held.host + offset, want + offset, 8) == 0) {
            *partly_right = true;
            continue;
        }
        if (searches == MAX_SEARCHES)
            continue;
        origin = find_origin(wrong->held.host, offset, origin);
        searches += origin.kind == FROM_UNKNOWN;
        int seen = 0;
        while (seen < count && !same_origin(origins[seen], origin))
            seen++;
        if (seen == count && count < MAX_ORIGINS)
            origins[count++] = origin;
    }
    return count;
}

static const char *first_wrong_element(const struct wrong_row *wrong)
{
    struct rows want = slice(wrong->checked.want, wrong->checked.want_row, 1);
    want.columns = wrong->held.columns;
    want.element_size = wrong->held.element_size;
    int column = 0;
    while (column < want.columns - 1 && get(wrong->held, 0, column) == get(want, 0, column))
        column++;
    return text_of("column %d is 0x%0*" PRIx32 ", not 0x%0*" PRIx32, column, 2 * want.element_size,
                   get(wrong->held, 0, column), 2 * want.element_size, get(want, 0, column));
}

/* A float's bits say little about where it came from, so this gives values. */
static const char *explain_floats(const struct wrong_row *wrong)
{
    const struct checked_row *checked = &wrong->checked;
    const float *got = wrong->held.floats,
                *want = slice(checked->want, checked->want_row, 1).floats;
    int first = 0, count = 0, unwritten = 0;
    for (int column = wrong->held.columns - 1; column >= 0; column--) {
        if (float_is_within(got[column], want[column], checked->tolerance))
            continue;
        const uint32_t bits = wrong->held.words[column];
        unwritten += bits == POISON * 0x01010101U || bits == NAN_POISON * 0x01010101U;
        first = column;
        count++;
    }
    return text_of("row %d%s is wrong in %d of %d columns%s: column %d is %.9g, not %.9g",
                   checked->number, whose(checked->got, checked->row, checked->valid), count,
                   wrong->held.columns, unwritten == count ? ", which hold poison" : "", first,
                   isnan(got[first]) ? NAN : got[first], want[first]);
}

static const char *explain_wrong_row(const struct wrong_row *wrong)
{
    const struct checked_row *checked = &wrong->checked;
    if (checked->inexact)
        return explain_floats(wrong);
    struct origin origins[MAX_ORIGINS] = {{.kind = FROM_UNKNOWN}};
    bool partly_right = false;
    const int count = find_origins(wrong, origins, &partly_right);
    const char *holds = origin_name(origins[0]);
    for (int i = 1; i < count; i++)
        holds = text_of("%s and %s", holds, origin_name(origins[i]));
    if (partly_right || count > 1)
        holds = text_of("a mixture of %s%s", partly_right ? "its own data and " : "", holds);

    const char *line = text_of("row %d%s holds %s", checked->number,
                               whose(checked->got, checked->row, checked->valid), holds);
    const struct known *want = know_buffer(checked->source, false);
    if (origins[0].kind == FROM_UNKNOWN || !want)
        return text_of("%s: %s", line, first_wrong_element(wrong));
    return text_of("%s, not %s", line, row_name(want, checked->want_row));
}

void explain_trial(const struct trial *trial)
{
    if (explanation)
        return;
    if (wrong_count == 0) {
        remember_trial(trial->number);
        return;
    }
    explanation = explain_wrong_row(&wrong_rows[0]);
    for (int i = 1; i < wrong_count && i < MAX_EXPLAINED; i++)
        explanation = text_of("%s\n%s", explanation, explain_wrong_row(&wrong_rows[i]));
    if (wrong_count > MAX_EXPLAINED)
        explanation = text_of("%s\nand %d more rows", explanation, wrong_count - MAX_EXPLAINED);
}

void record_explanation(struct result *result)
{
    result->explanation = explanation ? explanation : "";
}
