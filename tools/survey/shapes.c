#include "shapes.h"

#include "stop.h"

enum { LONG_HALF = 19, MOST_NODES = 2 * LONG_HALF + 2 };

static cudaGraphNode_t add_middle(cudaGraph_t graph, cudaGraphNode_t after, const struct node *node)
{
    if (node)
        return add_node(graph, after, *node);
    cudaGraphNode_t empty;
    CHECK(cudaGraphAddEmptyNode(&empty, graph, &after, after != NULL));
    return empty;
}

/* The middle node reads what a slow one before it wrote, and the next reads what it wrote. */
static cudaGraphNode_t add_shape(cudaGraph_t graph, const struct node *node, enum shape shape)
{
    if (shape == ALONE)
        return add_middle(graph, NULL, node);
    uint32_t *const before = &bench.notes[BEFORE], *const after = &bench.notes[AFTER];
    const uint32_t half = shape == LONG_CHAIN ? LONG_HALF : 1;
    cudaGraphNode_t last = add_hold(graph);
    for (uint32_t i = 1; i <= half; i++)
        last = add_advance(graph, &last, 1,
                           (struct advance){before, before, i, i == half ? SLOW : QUICK});

    cudaGraphNode_t branches[2] = {add_middle(graph, last, node)};
    if (shape == FORK)
        branches[1] =
            add_advance(graph, &last, 1, (struct advance){&bench.notes[BESIDE], before, 0, QUICK});
    const uint32_t *written = node && node->type != KERNEL ? bench.device : &bench.notes[THREADS];
    last = add_advance(graph, branches, shape == FORK ? 2 : 1,
                       (struct advance){after, written, 0, QUICK});
    for (uint32_t i = 1; i < half; i++)
        last = add_advance(graph, &last, 1, (struct advance){after, after, i, QUICK});
    return branches[0];
}

/* A child is a clone, with nodes of its own. All but the middle one are kernels of one thread. */
static cudaGraphNode_t middle_of_clone(cudaGraphNode_t child_node)
{
    cudaGraph_t clone;
    cudaGraphNode_t nodes[MOST_NODES];
    size_t count = MOST_NODES;
    CHECK(cudaGraphChildGraphNodeGetGraph(child_node, &clone));
    CHECK(cudaGraphGetNodes(clone, nodes, &count));
    for (size_t i = 0; i < count; i++) {
        enum cudaGraphNodeType type;
        struct cudaKernelNodeParams parameters;
        CHECK(cudaGraphNodeGetType(nodes[i], &type));
        if (type != cudaGraphNodeTypeKernel)
            return nodes[i];
        CHECK(cudaGraphKernelNodeGetParams(nodes[i], &parameters));
        if (parameters.blockDim.x > 1)
            return nodes[i];
    }
    stop(EXIT_ERROR, "the child graph lacks the node that was put into it");
}

#if CUDART_VERSION >= 12040 && !defined(CUDA_MODEL)

bool have_conditional_nodes(void)
{
    int driver;
    CHECK(cudaDriverGetVersion(&driver));
    return driver >= 12040;
}

/* Adds an `if` node, and returns its body. */
static cudaGraph_t add_conditional(cudaGraph_t graph, bool by_default)
{
    cudaGraphNode_t added;
    struct cudaGraphNodeParams parameters = {.type = cudaGraphNodeTypeConditional};
    parameters.conditional.type = cudaGraphCondTypeIf;
    parameters.conditional.size = 1;
    CHECK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, by_default,
                                           cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&added, graph, NULL, NULL, 0, &parameters));
#else
    CHECK(cudaGraphAddNode(&added, graph, NULL, 0, &parameters));
#endif
    return parameters.conditional.phGraph_out[0];
}

#else

bool have_conditional_nodes(void)
{
    return false;
}

static cudaGraph_t add_conditional(cudaGraph_t graph, bool by_default)
{
    (void)graph;
    (void)by_default;
    stop(EXIT_ERROR, "this build has no conditional nodes");
}

#endif

struct shaped shaped_graph(const struct node *node, enum shape shape, enum nesting nesting)
{
    struct shaped made = {0};
    CHECK(cudaGraphCreate(&made.graph, 0));
    if (nesting == IN_CHILD) {
        CHECK(cudaGraphCreate(&made.child, 0));
        add_shape(made.child, node, shape);
        CHECK(cudaGraphAddChildGraphNode(&made.child_node, made.graph, NULL, 0, made.child));
        made.node = middle_of_clone(made.child_node);
    } else if (nesting == IN_BODY) {
        made.node = add_shape(add_conditional(made.graph, !node || !node->body_off), node, shape);
    } else {
        made.node = add_shape(made.graph, node, shape);
    }
    return made;
}

void destroy_shaped(struct shaped shaped)
{
    CHECK(cudaGraphDestroy(shaped.graph));
    if (shaped.child)
        CHECK(cudaGraphDestroy(shaped.child));
}
