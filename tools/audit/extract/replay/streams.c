/* A replay issues the two nodes in two streams, as the program did, and the first stream is late.
 */
#include "replay.h"

#ifdef FIXED /* The second node waits, so only this limit can end the delay. */
enum { MOST_DELAY_MS = 100 };
#else  /* The second node has time to finish, even on a busy GPU. The two must not overlap. */
enum { MOST_DELAY_MS = 5000 };
#endif /* FIXED */

static atomic_bool second_is_complete;

/* Stands for earlier work in the first stream. It touches no memory of the nodes. */
static void CUDA_CB be_late(void *unused)
{
    (void)unused;
    for (int waited = 0; waited < MOST_DELAY_MS && !second_is_complete; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void issue_replay(CUstream first_stream)
{
    static CUstream second_stream;
    static CUevent first_is_complete;
    if (!second_stream) {
        CHECK(cuStreamCreate(&second_stream, CU_STREAM_NON_BLOCKING));
        CHECK(cuEventCreate(&first_is_complete, CU_EVENT_DISABLE_TIMING));
    }
    second_is_complete = false;
    CHECK(cuLaunchHostFunc(first_stream, be_late, NULL));
    issue(&nodes[0], first_stream);
#ifdef FIXED /* FIX: the wait that the program lacks. */
    CHECK(cuEventRecord(first_is_complete, first_stream));
    CHECK(cuStreamWaitEvent(second_stream, first_is_complete, 0));
#endif /* BUG: without it, the second node can run first. */
    issue(&nodes[1], second_stream);
    CHECK(cuStreamSynchronize(second_stream));
    second_is_complete = true;
}
