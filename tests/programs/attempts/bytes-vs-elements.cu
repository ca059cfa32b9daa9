#include "attempts.h"

#include "../../../repros/bytes-vs-elements/step.cu" // NOLINT(bugprone-suspicious-include)

/* A store and a load that agree with each other, on a stride of their own. */
static __global__ void store_and_load(char *output, char *cache, const char *keys, const int *slots,
                                      int size, int stride)
{
    const int token = blockIdx.x, page = slots[token] / SLOTS_PER_PAGE,
              key = slots[token] % SLOTS_PER_PAGE / SLOTS_PER_KEY;
    for (int i = 0; i < size; i++) {
        cache[page * KEYS_PER_PAGE * size + key * stride + i] = keys[token * size + i];
        output[token * size + i] = cache[page * KEYS_PER_PAGE * size + key * stride + i];
    }
}

static int bytes_an_element;

static void with_stride(struct state *s, cudaStream_t stream)
{
    store_and_load<<<TOKENS, 1, 0, stream>>>(s->output.data, s->cache.data, s->keys.data, s->slots,
                                             (int)row_size(s->keys),
                                             KEY_ELEMENTS * bytes_an_element);
}

WRONG(leaves_room_to_spare)
{
    bytes_an_element = s->keys.element_size + 1;
    graph_run(trial, 0, with_stride, s);
}

WRONG(assumes_two_bytes)
{
    bytes_an_element = 2;
    graph_run(trial, 0, with_stride, s);
}

WRONG(bypasses_the_cache)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(state->output.data, state->keys.data, total_size(state->keys),
                                  cudaMemcpyDeviceToDevice, stream));
        },
        s);
}

RIGHT(asks_for_the_size)
{
    bytes_an_element = s->keys.element_size;
    graph_run(trial, 0, with_stride, s);
}
