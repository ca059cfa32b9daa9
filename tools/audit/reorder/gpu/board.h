/* Pinned memory that the kernels of delays.cu share with the host. Times are in microseconds. */
#ifndef WRONGROWS_AUDIT_BOARD_H
#define WRONGROWS_AUDIT_BOARD_H

#include <stdint.h>

enum { BOARD_GATES = 16384, BOARD_STREAMS = 64 };

/* Both counts are equal between two launches, so a later graph can use the gate again. */
struct gate {
    uint32_t openings, passes;
    uint32_t timeouts; /* in a row. Each one shortens the next wait */
};

/* The holds of one stream. The host counts `issued`, and the kernels write the rest. */
struct holds {
    uint32_t issued, ended;
    int64_t spent; /* of the budget */
};

struct board {
    /*
     * The low half is the patience: a hold ends once this word has stayed the same for so long. The
     * high half counts the changes.
     */
    uint64_t host;
    int64_t budget; /* of each stream, since the start */
    uint32_t a_gate_timed_out;
    struct holds holds[BOARD_STREAMS];
    struct gate gates[BOARD_GATES];
};

#endif
