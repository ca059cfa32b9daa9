#include "fleet.h"

#include <string.h>

static bool has_device(struct runs runs, const size_t *node_of, size_t node, size_t run)
{
    const struct result *wanted = runs.items[run].first;
    for (size_t r = 0; r < run; r++)
        if (node_of[r] == node && runs.items[r].first->device == wanted->device &&
            runs.items[r].first->backend == wanted->backend)
            return true;
    return false;
}

/*
 * The node of a run, given those of the runs before it. A node has the number of its first run.
 *
 * A record does not name its node, so this is inferred. One node never has the same device twice.
 * A run joins the latest node with its label and date that lacks its device, which finds the node
 * even in a sorted file. Failing that, it joins the node of the run before it, if that lacks its
 * device. So runs on devices 0, 1, 0, 1 are two nodes of two GPUs.
 */
static size_t node_for(struct runs runs, const size_t *node_of, size_t run)
{
    const struct result *result = runs.items[run].first;
    for (size_t node = run; node-- > 0;)
        if (node_of[node] == node && same(runs.items[node].first->label, result->label) &&
            same(runs.items[node].first->date, result->date) &&
            !has_device(runs, node_of, node, run))
            return node;
    return run && !has_device(runs, node_of, node_of[run - 1], run) ? node_of[run - 1] : run;
}

static const char *node_name(const char *path, const char *label, size_t number, size_t nodes)
{
    if (!*label && nodes > 1)
        label = text_of("node %zu", number);
    if (!*path || (nodes == 1 && strstr(path, label)))
        return text_of("%s", *path ? path : label);
    return text_of("%s (%s)", path, label);
}

struct gpu_id *gpu_ids_of(struct runs runs, const char *path)
{
    size_t *node_of = allocate(runs.count, sizeof *node_of), count = 0;
    struct fleet_node *nodes = allocate(runs.count, sizeof *nodes);
    for (size_t r = 0; r < runs.count; r++) {
        node_of[r] = node_for(runs, node_of, r);
        count += node_of[r] == r;
        nodes[node_of[r]].gpus++;
    }
    struct gpu_id *ids = allocate(runs.count, sizeof *ids);
    for (size_t r = 0, number = 0; r < runs.count; r++) {
        const struct result *first = runs.items[r].first;
        if (node_of[r] == r)
            nodes[r].name = node_name(path, first->label, ++number, count);
        ids[r] = (struct gpu_id){&nodes[node_of[r]], on_model(first) ? NO_NUMBER : first->device,
                                 text_copy(first->pci, strlen(first->pci))};
    }
    return ids;
}

const char *gpu_id_name(const struct gpu_id *id)
{
    if (id->device == NO_NUMBER)
        return id->node->name;
    return joined(id->node->name, " ", text_of("device %ld", id->device));
}

/* These GPUs are of one node. A single card gets its address, by which it is found. */
static const char *node_text(const struct gpu_id *const *ids, size_t count)
{
    const struct fleet_node *node = ids[0]->node;
    if (count == node->gpus && *node->name)
        return node->name;
    if (count == 1)
        return joined(gpu_id_name(ids[0]), " at ", ids[0]->pci);
    struct strings devices = {0};
    for (size_t i = 0; i < count; i++)
        APPEND(devices, text_of("%ld", ids[i]->device));
    return joined(node->name, " ", text_of("devices %s", join(devices, ", ")));
}

const char *first_few(struct strings names, const char *separator, size_t limit)
{
    if (names.count <= limit)
        return join(names, separator);
    return text_of("%s%sand %zu more", join((struct strings){names.items, limit}, separator),
                   separator, names.count - limit);
}

const char *gpu_ids_text(struct gpu_ids ids, size_t limit)
{
    struct strings names = {0};
    long unnamed = 0;
    for (size_t first = 0, end = 0; first < ids.count; first = end) {
        while (end < ids.count && ids.items[end]->node == ids.items[first]->node)
            end++;
        if (names.count < limit)
            APPEND(names, node_text(ids.items + first, end - first));
        else
            unnamed++;
    }
    if (unnamed)
        APPEND(names, text_of("and %s", counted(unnamed, "more node")));
    return join(names, "; ");
}
