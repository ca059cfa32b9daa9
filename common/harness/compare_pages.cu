#include "wrongrows.h"

extern "C" {
#include "instruments.h"
}

static __global__ void find_changes(struct rows now, struct rows before, int rows_per_page,
                                    const int *allowed, int *changed, int *count)
{
    const int page = blockIdx.x;
    if (allowed[page])
        return;
    bool differs = false;
    for (int row = page * rows_per_page; row < (page + 1) * rows_per_page; row++)
        for (int column = threadIdx.x; column < now.columns; column += blockDim.x)
            differs |= get(now, row, column) != get(before, row, column);
    if (differs && atomicExch(&changed[page], 1) == 0)
        atomicAdd(count, 1);
}

void compare_pages(struct rows now, struct rows before, int pages, const int *allowed, int *changed,
                   int *count, cudaStream_t stream)
{
    find_changes<<<pages, 128, 0, stream>>>(now, before, now.count / pages, allowed, changed,
                                            count);
}
