#include "rank.h"

#include <stdlib.h>

/*
 * The innermost launcher comes first, since srun or mpirun may start torchrun. A rank counts only
 * beside the size of its job: RANK alone may be a setting of the program's own, and Slurm sets
 * SLURM_PROCID for a batch script too.
 */
static const struct {
    const char *number, *count;
} VARIABLES[] = {
    {"RANK", "WORLD_SIZE"},
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static bool read_variable(const char *name, uint32_t *value)
{
    const char *text = getenv(name);
    if (!text || !*text || text[strspn(text, "0123456789")])
        return false;
    const unsigned long long number = strtoull(text, NULL, 10);
    *value = (uint32_t)number;
    return number <= UINT32_MAX;
}

struct rank audit_own_rank(void)
{
    for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) {
        struct rank rank;
        if (read_variable(VARIABLES[i].number, &rank.number) &&
            read_variable(VARIABLES[i].count, &rank.count) && rank.count > 1 &&
            rank.number < rank.count)
            return rank;
    }
    return (struct rank){0};
}
