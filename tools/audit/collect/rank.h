/* Which of a job's processes this one is, as torchrun, MPI or Slurm told it. */
#ifndef WRONGROWS_AUDIT_RANK_H
#define WRONGROWS_AUDIT_RANK_H

#include "audit/recording/recording.h"

/* From the environment. Its `count` is 0 if the process is not one of several. */
struct rank audit_own_rank(void);

#endif
