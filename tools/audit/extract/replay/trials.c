/* The trials, and their table. */
#include "replay.h"

enum { DIRECT_CALLS = 3, REPLAYS = 30, PLAIN_RUNS = 30, LINE = 256 };

struct tally {
    long trials[2], wrong_trials[2]; /* direct calls, and replays */
    long first_wrong_trial;
    size_t wrong_bytes, first_wrong_offset;
    uint32_t first_wrong_word, first_right_word; /* the aligned words that hold that byte */
};

/*
 * A line of memory is noise if it differs between two plain runs, as sums by float atomics do. A
 * sum that has not varied yet may do so next time, so its neighbours in the line count as noise
 * too.
 */
static bool *noisy;

static void mark_noise(const unsigned char *first, const unsigned char *result)
{
    for (size_t at = 0; at < bundle.memory_size; at += LINE)
        noisy[at / LINE] |= memcmp(first + at, result + at, LINE) != 0;
}

/* Outside the noise. If there are any, *first is the offset of the first. */
static size_t count_differences(const unsigned char *a, const unsigned char *b, size_t *first)
{
    size_t count = 0;
    for (size_t line = 0; line < bundle.memory_size; line += LINE)
        if (!noisy[line / LINE] && memcmp(a + line, b + line, LINE) != 0)
            for (size_t at = line; at < line + LINE; at++)
                if (a[at] != b[at] && !count++)
                    *first = at;
    return count;
}

/*
 * Compares each trial with the right result, outside the noise. For a whole launch the right result
 * is the saved one, and the noise is what differs between replays. For a race it is the first
 * direct call's, and the noise is what differs between direct calls, so that a replay's race is no
 * noise. For a race inside one node, any difference is the bug, so there is no noise.
 */
static struct tally run_trials(long replays)
{
    const bool plain = bundle.goal == SAME_BYTES; /* whether a plain run is a replay */
    void (*const issue_plain)(CUstream) = plain ? issue_replay : issue_in_order;
    const bool allows_noise = bundle.goal != SHOW_NODE;
    unsigned char *first = allocate(bundle.memory_size), *result = allocate(bundle.memory_size);
    noisy = allocate(bundle.memory_size / LINE);
    run(issue_plain, first);
    if (bundle.goal != SAME_BYTES)
        memcpy(saved.after, first, bundle.memory_size);
    for (int i = 0; allows_noise && i < PLAIN_RUNS; i++) {
        run(issue_plain, result);
        mark_noise(first, result);
    }

    struct tally tally = {0};
    for (long trial = 1; trial <= DIRECT_CALLS + replays; trial++) {
        const bool replay = trial > DIRECT_CALLS;
        run(replay ? issue_replay : issue_in_order, result);
        if (allows_noise && replay == plain)
            mark_noise(first, result);
        size_t offset = 0;
        const size_t wrong = count_differences(saved.after, result, &offset);
        tally.trials[replay]++;
        tally.wrong_trials[replay] += wrong > 0;
        tally.wrong_bytes += wrong;
        if (wrong && !tally.first_wrong_trial) {
            tally.first_wrong_trial = trial;
            tally.first_wrong_offset = offset;
            memcpy(&tally.first_wrong_word, result + offset / 4 * 4, 4);
            memcpy(&tally.first_right_word, saved.after + offset / 4 * 4, 4);
        }
    }
    free(first);
    free(result);
    return tally;
}

static CUdeviceptr address_at(size_t offset)
{
    const struct range *range = saved.ranges;
    while (offset >= range->offset + range->size)
        range++;
    return range->address + (offset - range->offset);
}

static void print_table(const struct tally *tally)
{
    puts("Case                       Wrong: direct   replays        bytes  First trial: address");
    printf("%-36s %ld/%ld %6ld/%-2ld %12zu", bundle.title, tally->wrong_trials[0], tally->trials[0],
           tally->wrong_trials[1], tally->trials[1], tally->wrong_bytes);
    if (tally->first_wrong_trial)
        printf("  %ld: %#llx\n", tally->first_wrong_trial, address_at(tally->first_wrong_offset));
    else
        puts("  none");
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const long replays = argc > 1 ? strtol(argv[1], &end, 10) : REPLAYS;
    if (argc > 2 || (end && (*end || end == argv[1])) || replays < 0 || replays > 100000000)
        stop(EXIT_ERROR, "the one argument is the number of replays, from 0 to 100000000");
    read_memory();
    open_gpu(argv);
    const struct tally tally = run_trials(replays);

    size_t offset = 0, noise = 0;
    const size_t changed = count_differences(saved.before, saved.after, &offset);
    for (size_t line = 0; line < bundle.memory_size / LINE; line++)
        noise += noisy[line] ? LINE : 0;
    if (!tally.wrong_bytes && bundle.goal == SHOW_NODE)
        stop(EXIT_SKIPPED, "every trial gave the same bytes, but no result is known to be right");
    if (!tally.wrong_bytes && noise && !changed)
        stop(EXIT_SKIPPED, "all that the nodes change is noise: it differs between plain runs");
    print_table(&tally);
    if (tally.wrong_bytes && bundle.goal != SHOW_NODE)
        printf("The first wrong word is 0x%08x, and should be 0x%08x.\n", tally.first_wrong_word,
               tally.first_right_word);
    if (bundle.goal == SHOW_NODE)
        puts(
            "No result is known to be right. Wrong means unlike a first run from the same memory.");
    else
        printf("The right result changes %zu bytes. Noise, which is not judged: %zu bytes.\n",
               changed, noise);
    return tally.wrong_bytes ? EXIT_WRONG : EXIT_SUCCESS;
}
