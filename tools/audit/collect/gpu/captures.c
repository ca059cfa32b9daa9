#include "captures.h"

#include "handlers.h"
#include "streams.h"

#include <stdlib.h>

static struct hash_table captures, locations;
static struct hash_table origins; /* for a stream, the capture that began on it */
static uint32_t open_count;

bool any_capture(void)
{
    return open_count > 0;
}

struct capture_state {
    CUstreamCaptureStatus status;
    const CUgraphNode *latest;
    size_t count;
};

static struct capture_state capture_state(CUstream stream)
{
    struct capture_state state = {CU_STREAM_CAPTURE_STATUS_NONE, NULL, 0};
    const CUgraphEdgeData *edges;
    if (stream && stream != CU_STREAM_LEGACY) /* to ask about the legacy stream can be an error */
        TRY(cuStreamGetCaptureInfo_v3(stream, &state.status, NULL, NULL, &state.latest, &edges,
                                      &state.count));
    return state;
}

bool is_capturing(CUstream stream)
{
    return any_capture() && capture_state(stream).status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void after_begin_capture(void)
{
    static uint32_t count;
    audit_line("capture %u %u", ++count, this_thread());
    audit_put(&origins, stream_of_call(), count);
    open_count++;
}

void after_end_capture(void)
{
    if (!any_capture())
        return;
    const uint32_t stream = stream_of_call();
    const uint64_t capture = audit_table_get(&origins, stream);
    if (!capture || is_capturing(call.stream))
        return;
    audit_line("captured %u", (uint32_t)capture);
    audit_put(&origins, stream, 0);
    open_count--;
    const CUgraph *graph = ((const cuStreamEndCapture_params *)call.parameters)->phGraph;
    if (call.succeeded && graph)
        audit_put(&captures, KEY(*graph), capture);
}

uint32_t capture_of(CUgraph graph)
{
    return (uint32_t)audit_table_get(&captures, KEY(graph));
}

/* The stream's next node would depend on the one that this call added, and on nothing else. */
void after_captured_work(void)
{
    const struct capture_state state = capture_state(call.stream);
    if (state.status == CU_STREAM_CAPTURE_STATUS_ACTIVE && state.count == 1 &&
        !location_of_node(state.latest[0]))
        audit_put(&locations, KEY(state.latest[0]), call.location);
}

/* Every such call takes the new node's address first. */
void after_add_node(void)
{
    audit_put(&locations, KEY(**(CUgraphNode *const *)call.parameters), call.location);
}

uint32_t location_of_node(CUgraphNode node)
{
    return (uint32_t)audit_table_get(&locations, KEY(node));
}

/* Its handles will be used again. */
void before_graph_destroy(void)
{
    CUgraph graph = ((const cuGraphDestroy_params *)call.parameters)->hGraph;
    size_t count = 0;
    audit_put(&captures, KEY(graph), 0);
    if (!graph || TRY(cuGraphGetNodes(graph, NULL, &count)) != 0 || !count)
        return;
    CUgraphNode *nodes = audit_resize(NULL, count * sizeof(CUgraphNode));
    if (nodes && TRY(cuGraphGetNodes(graph, nodes, &count)) == 0)
        for (size_t i = 0; i < count; i++)
            audit_put(&locations, KEY(nodes[i]), 0);
    free(nodes);
}
