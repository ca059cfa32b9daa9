/* What the parts of the reader share. Each read_ function takes a line after its first word. */
#ifndef WRONGROWS_AUDIT_READING_H
#define WRONGROWS_AUDIT_READING_H

#include "cipher.h"
#include "lines.h"
#include "process.h"

/* A graph as its lines so far have left it. */
struct growing_graph {
    struct graph graph;
    uint32_t kernels, revision, launched_revision;
};

/* The operation `op` stands for dropped ones, of which the last had that number. */
struct gap {
    uint32_t op, last_number;
};

struct reading {
    struct fields fields;
    uint32_t format, line;
    struct recording *recording;
    struct slab slab;
    struct hash_table notes;
    struct cipher *cipher; /* NULL if no value is hidden, or none can be revealed */

    struct process *process; /* the one being read, and its: */
    struct hash_table tasks; /* by their text, so that one that repeats is stored once */
    LIST_OF(struct growing_graph *) graphs;
    struct hash_table heeded; /* by stream or event: 1 more than the index of that latest fact */
    LIST_OF(struct gap) gaps;
    uint32_t events_before_gaps;
    struct hash_table later_events; /* by the numbers that their lines give */
    struct labels labels;           /* of the work that comes next */
};

/* Any line between the first and the last. */
void read_fact(struct reading *reading, const char *word);

/* The number of something defined, given the count of a list whose item 0 is a blank. */
static inline uint32_t take_defined(struct reading *reading, const char *what, size_t count)
{
    return (uint32_t)take_number(&reading->fields, what, 1, count - 1);
}

/* The number that the next operation's line must have. */
uint64_t next_op_number(const struct reading *reading);

/* OP. For one that was dropped, it gives its gap's operation, and sets `dropped`. */
uint32_t take_op(struct reading *reading, const char *what, bool *dropped);

void read_gap(struct reading *reading);

void add_fact(struct reading *reading, struct fact fact);
void add_note(struct reading *reading, enum note_kind kind, const char *text);

uint32_t take_location(struct reading *reading);
uint32_t take_event(struct reading *reading);

/* ADDRESS SIZE */
struct extent take_range(struct reading *reading);

/* LOCATION TASK, which ends the line. */
const struct task *take_task(struct reading *reading);

void read_graph(struct reading *reading);
void read_node(struct reading *reading);
void read_edge(struct reading *reading);

/* GRAPH, for a launch: one that is whole and has no cycle, or NULL. */
struct growing_graph *take_launched_graph(struct reading *reading);

void read_touch(struct reading *reading);
void read_lookup(struct reading *reading);
void read_clash(struct reading *reading);
void read_seen(struct reading *reading);
void read_changed(struct reading *reading);
void read_untouched(struct reading *reading);
void read_data(struct reading *reading);
void read_host(struct reading *reading);

#endif
