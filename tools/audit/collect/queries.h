/* The program's own queries of streams and events, and whether it acts on their answers. */
#ifndef WRONGROWS_AUDIT_QUERIES_H
#define WRONGROWS_AUDIT_QUERIES_H

#include "audit/recording/recording.h"

/*
 * Call for every query, whatever CUDA's answer. If this returns false, the program must get "not
 * ready". It may let go of the collector's lock.
 */
bool audit_may_answer(enum waited_for what, uint32_t number);

/* Call after that, if the program gets "done". `last_op` was the latest when its call began. */
void audit_answered(enum waited_for what, uint32_t number, uint32_t last_op);

/* For when the host may come to know of progress in ways that are not recorded. */
void audit_stop_refusing(void);

void audit_forget_queries(uint32_t event);

#endif
