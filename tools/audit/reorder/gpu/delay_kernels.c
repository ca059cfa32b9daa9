#include "delay_kernels.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* delays.cu, as nvcc compiled it. */
__asm__(".section .rodata\n.balign 16\ndelay_image: .incbin \"delays.fatbin\"\n.previous");
extern const char delay_image[] __attribute__((visibility("hidden")));

struct delay_kernels *loaded_delay_kernels;

static bool load_functions(struct delay_kernels *kernels)
{
    CUmodule module;
    return TRY(cuModuleLoadData(&module, delay_image)) == 0 &&
           TRY(cuModuleGetFunction(&kernels->open_gate, module, "wrongrows_open_gate")) == 0 &&
           TRY(cuModuleGetFunction(&kernels->wait_at_gate, module, "wrongrows_wait_at_gate")) ==
               0 &&
           TRY(cuModuleGetFunction(&kernels->hold, module, "wrongrows_hold")) == 0;
}

/* The memory is our own, and not the driver's, so that it can be read after a reset. */
static bool share_board(struct delay_kernels *kernels)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = (sizeof(struct board) + page - 1) / page * page;
    void *board = aligned_alloc(page, size);
    if (!board)
        return false;
    memset(board, 0, size);
    const unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    if (TRY(cuMemHostRegister_v2(board, size, flags)) != 0) {
        free(board);
        return false;
    }
    kernels->board = board;
    return TRY(cuMemHostGetDevicePointer_v2(&kernels->board_on_device, board, 0)) == 0;
}

static struct delay_kernels *load(void)
{
    struct delay_kernels *kernels = audit_zeroed(sizeof *kernels);
    swap_capture_mode();
    const bool loaded = kernels && load_functions(kernels) && share_board(kernels);
    swap_capture_mode();
    if (!loaded) {
        free(kernels);
        return NULL;
    }
    kernels->next = loaded_delay_kernels;
    return loaded_delay_kernels = kernels;
}

struct delay_kernels *delay_kernels(void)
{
    static struct hash_table tried, by_context;
    unsigned long long context = 0; /* unlike its handle, this changes with a reset */
    if (TRY(cuCtxGetId(NULL, &context)) != 0)
        return NULL;
    const uint64_t key = context + 1;
    if (!audit_table_get(&tried, key)) {
        const struct delay_kernels *kernels = load();
        audit_put(&by_context, key, KEY(kernels));
        audit_put(&tried, key, true);
    }
    return table_get(&by_context, key);
}
