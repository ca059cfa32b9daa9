#include "captures.h"

#include "audit/collect/labels.h"
#include "handlers.h"
#include "streams.h"

#include <stdlib.h>

static struct hash_table captures;
static struct hash_table locations, ranges; /* by node */
static struct hash_table origins;           /* for a stream, the capture that began on it */
static uint32_t open_count, capture_count;
/* The captures during which other work was issued, which may have escaped them. */
static struct hash_table leaky;
static struct hash_table extending; /* the captures into a graph that exists already */
static uint32_t latest_before_work; /* the last capture that began before any such work */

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
    const uint32_t capture = ++capture_count;
    audit_line("capture %u %u", capture, this_thread());
    audit_put(&origins, stream_of_call(), capture);
    audit_put(&extending, capture, strstr(call.name, "ToGraph") != NULL);
    open_count++;
}

void note_uncaptured_work(void)
{
    latest_before_work = capture_count;
}

/* A recording ties a graph to one capture. Of several, that is the one which work may have escaped.
 */
static void add_capture(CUgraph graph, uint32_t capture)
{
    const uint32_t other = capture_of(graph);
    if (!audit_table_get(&leaky, other))
        audit_put(&captures, KEY(graph), capture ? capture : other);
    else if (capture != other && audit_table_get(&leaky, capture))
        audit_once("unseen whether work escaped the later captures that one graph was made from");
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
    audit_put(&leaky, capture, capture <= latest_before_work);
    const CUgraph *graph = ((const cuStreamEndCapture_params *)call.parameters)->phGraph;
    if (call.succeeded && graph && audit_table_get(&extending, capture))
        add_capture(*graph, (uint32_t)capture);
    else if (call.succeeded && graph)
        audit_put(&captures, KEY(*graph), capture);
}

uint32_t capture_of(CUgraph graph)
{
    return (uint32_t)audit_table_get(&captures, KEY(graph));
}

static void set_source(CUgraphNode node, uint32_t location, const char *range)
{
    audit_put(&locations, KEY(node), location);
    audit_put(&ranges, KEY(node), KEY(range));
}

/* The stream's next node would depend on the one that this call added, and on nothing else. */
void after_captured_work(void)
{
    const struct capture_state state = capture_state(call.stream);
    if (state.status == CU_STREAM_CAPTURE_STATUS_ACTIVE && state.count == 1 &&
        !location_of_node(state.latest[0]))
        set_source(state.latest[0], call.location, audit_kept_range());
}

/* Every such call takes the new node's address first, and then the graph. */
void after_add_node(void)
{
    const cuGraphAddChildGraphNode_params *added = call.parameters;
    const cuGraphAddNode_params *any = call.parameters;
    const struct add_node_v2_parameters *any_v2 = call.parameters;
    set_source(*added->phGraphNode, call.location, audit_kept_range());
    const CUgraphNodeParams *node = strcmp(call.name, "cuGraphAddNode") == 0 ? any->nodeParams
                                    : strcmp(call.name, "cuGraphAddNode_v2") == 0
                                        ? any_v2->nodeParams
                                        : NULL;
    if (strcmp(call.name, "cuGraphAddChildGraphNode") == 0)
        add_capture(added->hGraph, capture_of(added->childGraph));
    else if (node && node->type == CU_GRAPH_NODE_TYPE_GRAPH)
        add_capture(added->hGraph, capture_of(node->graph.graph));
}

uint32_t location_of_node(CUgraphNode node)
{
    return (uint32_t)audit_table_get(&locations, KEY(node));
}

const char *range_of_node(CUgraphNode node)
{
    return table_get(&ranges, KEY(node));
}

/* The caller frees them. */
static CUgraphNode *nodes_of(CUgraph graph, size_t *count)
{
    CUgraphNode *nodes = NULL;
    if (graph && TRY(cuGraphGetNodes(graph, NULL, count)) == 0 && *count)
        nodes = audit_resize(NULL, *count * sizeof(CUgraphNode));
    if (!nodes || TRY(cuGraphGetNodes(graph, nodes, count)) != 0)
        *count = 0;
    return nodes;
}

void after_clone(void)
{
    const cuGraphClone_params *cloned = call.parameters;
    audit_put(&captures, KEY(*cloned->phGraphClone), capture_of(cloned->originalGraph));
    size_t count;
    CUgraphNode copy, *nodes = nodes_of(cloned->originalGraph, &count);
    for (size_t i = 0; i < count; i++)
        if (TRY(cuGraphNodeFindInClone(&copy, nodes[i], *cloned->phGraphClone)) == 0)
            set_source(copy, location_of_node(nodes[i]), range_of_node(nodes[i]));
    free(nodes);
}

/* Its handles will be used again. */
void before_graph_destroy(void)
{
    CUgraph graph = ((const cuGraphDestroy_params *)call.parameters)->hGraph;
    audit_put(&captures, KEY(graph), 0);
    size_t count;
    CUgraphNode *nodes = nodes_of(graph, &count);
    for (size_t i = 0; i < count; i++)
        set_source(nodes[i], 0, NULL);
    free(nodes);
}
