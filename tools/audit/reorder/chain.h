/* The orders in which `reorder` runs a graph as one chain. */
#ifndef WRONGROWS_AUDIT_CHAIN_H
#define WRONGROWS_AUDIT_CHAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CHAINED_NODES = 50000 };

/* Nodes count from 0. */
struct chain_edge {
    uint32_t from, to;
};

/*
 * Fills `chain` with the nodes in order number `order`, which counts from 1 and wraps round, and
 * sets branched[node] if some other node is unordered with it. Returns how many orders together
 * put every unordered pair both ways: 1 for a graph that is a chain already, and 0 for one that has
 * a cycle or does not fit the limit or the memory. The first order is the one least like the
 * nodes' own. The same graph always gives the same orders.
 */
uint32_t audit_chain(uint32_t nodes, const struct chain_edge *edges, size_t edge_count,
                     uint32_t order, uint32_t *chain, bool *branched);

#endif
