#include "chains.h"

#define UNKNOWN_LINE "first used at an unknown line"

static const char *name_of(const struct working_stream *stream)
{
    if (stream->is_default)
        return "the default stream";
    return *stream->first_use ? printable(text_of("first used at %s", stream->first_use))
                              : UNKNOWN_LINE;
}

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
    for (size_t i = 0; i < recording.working_streams.count; i++) {
        const struct working_stream *stream = &recording.working_streams.items[i];
        if (!chains.stream_names[stream->number])
            chains.stream_names[stream->number] = name_of(stream);
        chains.streams = stream->number > chains.streams ? stream->number : chains.streams;
    }
    for (size_t i = 0; i < LENGTH(chains.stream_names); i++)
        chains.stream_names[i] = chains.stream_names[i] ? chains.stream_names[i] : UNKNOWN_LINE;
    chains.stalled = recording.stalled;
    chains.held = recording.held;
    chains.overtaken = recording.overtaken;
    return chains;
}
