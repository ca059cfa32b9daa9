#include "chains.h"

struct chains chains_of(const struct collector *collector)
{
    struct chains chains = {.orders = 1};
    struct recording recording = {0};
    const char *fault = collector_finish(collector, &recording);
    if (fault) {
        APPEND(chains.losses, fault);
        return chains;
    }
    for (size_t i = 0; i < recording.notes.count; i++)
        if (recording.notes.items[i]->kind == NOTE_LOST)
            APPEND(chains.losses, printable(recording.notes.items[i]->text));
    for (size_t i = 0; i < recording.chainings.count; i++) {
        const struct chaining *graph = &recording.chainings.items[i];
        const char *process = recording.processes.items[graph->process]->name;
        if (graph->reason) {
            add_once(&chains.left_alone, printable(text_of("graph %u of %s was left alone: %s",
                                                           graph->graph, process, graph->reason)));
            continue;
        }
        chains.chained++;
        chains.branched += graph->orders > 1;
        chains.orders = graph->orders > chains.orders ? graph->orders : chains.orders;
    }
    return chains;
}

static long badness(const struct result *result)
{
    if (!is_ok(result))
        return is_error(result) ? INT64_MAX : 0;
    return result->direct_wrong + result->replay_wrong + went_wrong(result);
}

static struct execution run_order(struct bugs bug, struct options options, long order,
                                  struct chains *chains)
{
    const struct collector collector = collector_to_reorder(&options, order);
    options.environment = collector.environment;
    const struct execution execution = execute(bug, "buggy fixed", &options);
    *chains = chains_of(&collector);
    const char *fault = chains->losses.count                          ? chains->losses.items[0]
                        : chains->chained || chains->left_alone.count ? NULL
                                                                      : "no graph was seen";
    for (size_t i = 0; i < execution.results.count; i++) {
        struct result *result = &execution.results.items[i];
        result->schedule = joined(result->schedule, " and ", "reordered");
        if (fault && is_ok(result))
            result_make_error(result, text_of("it could not be reordered: %s", fault));
    }
    return execution;
}

static struct execution run_orders(struct bugs bug, const struct options *options,
                                   struct strings *notes)
{
    struct chains chains, later;
    const struct execution worst = run_order(bug, *options, 1, &chains);
    for (long order = 2; order <= chains.orders; order++) {
        const struct results next = run_order(bug, *options, order, &later).results;
        if (next.count != worst.results.count)
            die("the GPUs changed while %s was running", bug.items->name);
        for (size_t i = 0; i < next.count; i++)
            if (badness(&next.items[i]) > badness(&worst.results.items[i]))
                worst.results.items[i] = next.items[i];
    }
    if (chains.branched)
        APPEND(*notes, text_of("%s: the worst of %ld orders.", bug.items->name, chains.orders));
    for (size_t i = 0; i < chains.left_alone.count; i++)
        APPEND(*notes, text_of("%s: %s.", bug.items->name, chains.left_alone.items[i]));
    return worst;
}

struct execution execute_reordered(struct bugs bugs, const struct options *given,
                                   struct strings *notes)
{
    struct options options = *given;
    struct execution all = {0};
    for (size_t i = 0; i < bugs.count; i++) {
        const struct execution one = run_orders((struct bugs){&bugs.items[i], 1}, &options, notes);
        results_extend(&all.results, one.results);
        /* The first bug settles where all of them run. */
        if (i == 0) {
            all.no_gpu = one.no_gpu;
            options.backend = any_result(one.results, on_model) ? "model" : "gpu";
        }
    }
    if (!notes->count)
        APPEND(*notes, "No graph of these bugs has branches, so reordering changed nothing.");
    return all;
}
