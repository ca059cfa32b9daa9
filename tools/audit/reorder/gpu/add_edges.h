/* `reorder` on a GPU: a graph gets the edges that make it one chain, while the driver reads it. */
#ifndef WRONGROWS_AUDIT_ADD_EDGES_H
#define WRONGROWS_AUDIT_ADD_EDGES_H

/* For the start and the end of a call that instantiates or updates a graph. */
void before_reordered(void);
void after_reordered(void);

#endif
