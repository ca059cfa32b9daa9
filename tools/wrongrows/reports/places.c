#include "places.h"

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

/* Nodes are numbered by their first runs. Sorting may have parted a node's runs, but not its label.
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

struct place *places_of(struct runs runs, const char *path)
{
    size_t *node_of = allocate(runs.count, sizeof *node_of), count = 0;
    struct fleet_node *nodes = allocate(runs.count, sizeof *nodes);
    for (size_t r = 0; r < runs.count; r++) {
        node_of[r] = node_for(runs, node_of, r);
        count += node_of[r] == r;
        nodes[node_of[r]].gpus++;
    }
    struct place *places = allocate(runs.count, sizeof *places);
    for (size_t r = 0, number = 0; r < runs.count; r++) {
        const struct result *first = runs.items[r].first;
        if (node_of[r] == r)
            nodes[r].name = node_name(path, first->label, ++number, count);
        places[r] = (struct place){&nodes[node_of[r]], on_model(first) ? NO_NUMBER : first->device,
                                   text_copy(first->pci, strlen(first->pci))};
    }
    return places;
}

const char *place_name(const struct place *place)
{
    if (place->device == NO_NUMBER)
        return place->node->name;
    return joined(place->node->name, " ", text_of("device %ld", place->device));
}

/* These places are of one node. A single card gets its address, by which it is found. */
static const char *node_text(const struct place *const *places, size_t count)
{
    const struct fleet_node *node = places[0]->node;
    if (count == node->gpus && *node->name)
        return node->name;
    if (count == 1)
        return joined(place_name(places[0]), " at ", places[0]->pci);
    struct strings devices = {0};
    for (size_t i = 0; i < count; i++)
        APPEND(devices, text_of("%ld", places[i]->device));
    return joined(node->name, " ", text_of("devices %s", join(devices, ", ")));
}

const char *first_few(struct strings names, const char *separator, size_t limit)
{
    if (names.count <= limit)
        return join(names, separator);
    return text_of("%s%sand %zu more", join((struct strings){names.items, limit}, separator),
                   separator, names.count - limit);
}

const char *places_text(struct places places, size_t limit)
{
    struct strings names = {0};
    long unnamed = 0;
    for (size_t first = 0, end = 0; first < places.count; first = end) {
        while (end < places.count && places.items[end]->node == places.items[first]->node)
            end++;
        if (names.count < limit)
            APPEND(names, node_text(places.items + first, end - first));
        else
            unnamed++;
    }
    if (unnamed)
        APPEND(names, text_of("and %s", counted(unnamed, "more node")));
    return join(names, "; ");
}
