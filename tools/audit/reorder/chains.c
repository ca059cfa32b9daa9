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
