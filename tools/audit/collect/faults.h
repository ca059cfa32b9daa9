/*
 * Catches the program's accesses to protected pages, and lets it run one instruction at a time.
 * Every other signal goes on to the program's own handler. It works on x86-64 alone.
 */
#ifndef WRONGROWS_AUDIT_FAULTS_H
#define WRONGROWS_AUDIT_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

enum fault_answer {
    FAULT_FOREIGN, /* it is not the collector's doing */
    FAULT_RETRY,
    FAULT_STEP /* run the instruction, and then call `stepped` */
};

/*
 * These run in a signal handler. One thread at a time is between a fault and its last `stepped`.
 * That gets the next instruction, and returns whether to run it in the same way. It gets NULL where
 * it cannot: before a system call, or at a fault that is not ours.
 */
struct fault_handlers {
    enum fault_answer (*faulted)(uint64_t address, void *instruction);
    bool (*stepped)(const void *next);
};

/*
 * Puts the handlers in front of the program's. Call it before each protection, since the program
 * may have set a handler since. Returns false if this thread's faults cannot be caught.
 */
bool audit_catch_faults(const struct fault_handlers *handlers);

#endif
