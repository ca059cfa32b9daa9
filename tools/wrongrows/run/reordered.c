/* `run --reorder`: the kit's own programs, with each graph as one chain. */
#include "audit/reorder/chains.h"
#include "execute.h"

static long badness(const struct result *result)
{
    if (!is_ok(result))
        return is_error(result) ? INT64_MAX : 0;
    return result->direct_wrong + result->replay_wrong + went_wrong(result);
}

static struct execution run_order(struct bugs bug, struct run_options options, long order,
                                  struct chains *chains)
{
    const struct collector collector =
        collector_to_reorder(options.backend, (struct reordering){.order = order});
    options.environment = collector.environment;
    const struct execution execution = execute(bug, RUN_BUGGY | RUN_FIXED, &options);
    *chains = chains_of(&collector);
    const char *fault = chains->losses.count                          ? chains->losses.items[0]
                        : chains->chained || chains->left_alone.count ? NULL
                                                                      : "no graph was recorded";
    for (size_t i = 0; i < execution.results.count; i++) {
        struct result *result = &execution.results.items[i];
        result->schedule = joined(result->schedule, " and ", "reordered");
        if (fault && is_ok(result))
            result_make_error(result, text_of("it could not be reordered: %s", fault));
    }
    return execution;
}

static struct execution run_orders(struct bugs bug, const struct run_options *options,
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

struct execution execute_reordered(struct bugs bugs, const struct run_options *given,
                                   struct strings *notes)
{
    struct run_options options = *given;
    struct execution all = {0};
    for (size_t i = 0; i < bugs.count; i++) {
        const struct execution one = run_orders((struct bugs){&bugs.items[i], 1}, &options, notes);
        results_extend(&all.results, one.results);
        /* The first bug settles where all of them run. */
        if (i == 0) {
            all.no_gpu = one.no_gpu;
            options.backend = any_result(one.results, on_model) ? BACKEND_MODEL : BACKEND_GPU;
        }
    }
    if (!notes->count)
        APPEND(*notes, "No graph of these bugs has branches, so reordering changed nothing.");
    return all;
}
