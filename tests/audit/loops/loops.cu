/*
 * loops SCENE [graph] [fixed] [noisy] [noisy-at-once] [unseeded]
 *
 * Ordinary loops that run with and without a graph, for --against. `noisy` stands in for float
 * atomics: from the third step on, every result depends on something that no recording shows.
 */
#include <cuda_runtime.h>
#include <functional>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 16, STEPS = 8 };

static bool graphed, fixed, noisy, noisy_at_once, unseeded;
static cudaStream_t stream;
static float *x, *y, *z, *noise; /* the last is pinned, and the host writes it unseen */
static int step;

static __global__ void scale(float *to, const float *from, double factor)
{
    to[threadIdx.x] = (float)(from[threadIdx.x] * factor);
}

static __global__ void shift(float *to, const float *from, int amount)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] + amount;
}

static __global__ void add(float *to, const float *from)
{
    to[threadIdx.x] += from[threadIdx.x];
}

static __global__ void tagged_copy(float *to, const float *from, int /* tag */)
{
    to[threadIdx.x] = from[threadIdx.x];
}

static __global__ void sum_rows(float *to, const float *from, int rows)
{
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += from[row * WIDTH + threadIdx.x] * (row + 1);
    to[threadIdx.x] = sum;
}

struct options {
    float *to;
    const float *from, *offset_in_memory;
    int offset, unused;
};

static __global__ void configured(struct options o)
{
    o.to[threadIdx.x] = o.from[threadIdx.x] + (o.offset_in_memory ? *o.offset_in_memory : o.offset);
}

struct tick {
    float length;
    int count;
};

static __global__ void advance(float *to, const float *from, struct tick tick)
{
    to[threadIdx.x] = from[threadIdx.x] * tick.length + tick.count;
}

static float *new_floats(int rows)
{
    float *floats;
    cudaMalloc(&floats, sizeof(float) * WIDTH * rows);
    cudaMemsetAsync(floats, 0, sizeof(float) * WIDTH * rows, stream);
    return floats;
}

static void fill(float *host, int seed)
{
    for (int i = 0; i < WIDTH; i++)
        host[i] = (float)(100 * seed + i + (unseeded && graphed));
}

static void upload(float *to, int seed)
{
    float host[WIDTH];
    fill(host, seed);
    cudaMemcpyAsync(to, host, sizeof host, cudaMemcpyHostToDevice, stream);
}

static void copy(float *to, const float *from, int count = WIDTH)
{
    cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice, stream);
}

static void read_back(const float *from)
{
    float host[WIDTH];
    cudaMemcpyAsync(host, from, sizeof host, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
}

static void finish_step(float *result)
{
    noise[0] = graphed && (noisy_at_once || (noisy && step >= 2)) ? 0.5F : 0;
    if (noisy || noisy_at_once)
        add<<<1, WIDTH, 0, stream>>>(result, noise);
    read_back(result);
}

static cudaGraph_t capture(const std::function<void()> &work)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

/* Does the work, or replays the graph of that key. An update gives it this step's arguments. */
static void run(const std::function<void()> &work, int key = 0, bool update = false)
{
    static cudaGraphExec_t graphs[STEPS];
    cudaGraphExecUpdateResultInfo result;
    if (!graphed) {
        work();
        return;
    }
    if (!graphs[key])
        cudaGraphInstantiate(&graphs[key], capture(work), 0);
    else if (update)
        cudaGraphExecUpdate(graphs[key], capture(work), &result);
    cudaGraphLaunch(graphs[key], stream);
}

/* Each step uploads an input to x, does `body`, and reads y back. */
static void each_step(const std::function<void()> &body)
{
    for (step = 0; step < STEPS; step++) {
        upload(x, step);
        body();
        finish_step(y);
    }
}

static void decay(void)
{
    each_step(
        [] { run([] { scale<<<1, WIDTH, 0, stream>>>(y, x, 1.0 / (step + 1)); }, 0, fixed); });
}

/* Its only read-back is at the end, and the graph has warm-ups. */
static void long_run(void)
{
    int position = -1;
    const auto work = [&] {
        shift<<<1, WIDTH, 0, stream>>>(z, x, position);
        add<<<1, WIDTH, 0, stream>>>(y, z);
    };
    for (int i = 0; graphed && i < 3; i++)
        run(work);
    cudaMemsetAsync(y, 0, WIDTH * sizeof(float), stream);
    for (position = 1; position <= 700; position++)
        run(work, 0, fixed);
    step = STEPS;
    finish_step(y);
}

static void unrolled(void)
{
    each_step([] {
        const auto work = [] {
            for (int i = 0; i < 4; i++)
                shift<<<1, WIDTH, 0, stream>>>(y, i ? y : x, 4 * step + i);
        };
        run(work, fixed ? step : 0);
    });
}

static void in_a_struct(void)
{
    each_step([] {
        const float offset = (float)step;
        const bool in_memory = fixed && graphed;
        if (in_memory)
            cudaMemcpyAsync(z, &offset, sizeof offset, cudaMemcpyHostToDevice, stream);
        run([&] { configured<<<1, WIDTH, 0, stream>>>({y, x, in_memory ? z : NULL, step, 0}); });
    });
}

static void in_a_pair(void)
{
    each_step([] {
        const struct tick tick = {(float)(STEPS - step), WIDTH};
        run([&] { advance<<<1, WIDTH, 0, stream>>>(y, x, tick); }, fixed ? step : 0);
    });
}

static void slices(void)
{
    float *data = new_floats(STEPS), all[STEPS * WIDTH];
    for (int i = 0; i < STEPS; i++)
        fill(&all[(size_t)i * WIDTH], i);
    cudaMemcpyAsync(data, all, sizeof all, cudaMemcpyHostToDevice, stream);
    each_step([&] {
        const float *slice = &data[(size_t)step * WIDTH];
        if (fixed && graphed)
            copy(z, slice);
        run([&] { shift<<<1, WIDTH, 0, stream>>>(y, fixed && graphed ? z : slice, 1); });
    });
}

static void append(void)
{
    float *cache = new_floats(STEPS);
    each_step([&] {
        const auto work = [&] {
            copy(&cache[(size_t)step * WIDTH], x);
            sum_rows<<<1, WIDTH, 0, stream>>>(y, cache, STEPS);
        };
        run(work, 0, fixed);
    });
}

/* The graph is captured on a placeholder, so no result ever agrees. */
static void rebind(void)
{
    const float *input = z;
    const auto work = [&] { shift<<<1, WIDTH, 0, stream>>>(y, input, 1); };
    if (graphed) {
        run(work);
        read_back(y);
    }
    each_step([&] {
        if (fixed && graphed)
            copy(z, x);
        input = x;
        run(work);
    });
}

static void kept(void)
{
    float *outputs[STEPS];
    for (step = 0; step < STEPS; step++) {
        upload(x, step);
        outputs[step] = new_floats(1);
        float *target = graphed ? y : outputs[step];
        run([&] { shift<<<1, WIDTH, 0, stream>>>(target, x, 1); });
        if (graphed && fixed)
            copy(outputs[step], y);
        else
            outputs[step] = target;
    }
    for (step = 0; step < STEPS; step++)
        finish_step(outputs[step]);
}

/* An extra kernel runs in every third step. */
static void optional(int first)
{
    each_step([&] {
        const bool extra = step % 3 == first;
        const auto work = [&] {
            shift<<<1, WIDTH, 0, stream>>>(y, x, 1);
            if (extra)
                scale<<<1, WIDTH, 0, stream>>>(y, y, 2);
        };
        run(work, fixed && extra);
    });
}

static void growing_copy(void)
{
    each_step([] { run([] { copy(y, x, step + 1); }, fixed ? step : 0); });
}

static void host_buffers(void)
{
    static float *pinned;
    cudaMallocHost(&pinned, (size_t)STEPS * WIDTH * sizeof(float));
    each_step([] {
        float *host = &pinned[fixed ? 0 : (size_t)step * WIDTH];
        fill(host, step + STEPS);
        run([&] {
            cudaMemcpyAsync(z, host, WIDTH * sizeof(float), cudaMemcpyHostToDevice, stream);
            shift<<<1, WIDTH, 0, stream>>>(y, z, 1);
        });
    });
}

static void swapped(void)
{
    each_step([] {
        float *from = step % 2 ? y : z, *to = step % 2 ? z : y;
        const auto work = [&] {
            shift<<<1, WIDTH, 0, stream>>>(to, from, 1);
            add<<<1, WIDTH, 0, stream>>>(to, x);
        };
        run(work, fixed ? step % 2 : 0);
    });
}

/* The rest are correct. */

static void padded(void)
{
    each_step(
        [] { run([] { shift<<<graphed ? 4 : 4 - step % 3, WIDTH / 4, 0, stream>>>(y, x, 1); }); });
}

static void tagged(void)
{
    each_step([] { run([] { tagged_copy<<<1, WIDTH, 0, stream>>>(y, x, step); }); });
}

static void tagged_early(void)
{
    step = -1;
    if (graphed)
        run([] { tagged_copy<<<1, WIDTH, 0, stream>>>(y, x, step); });
    tagged();
}

static void unused_member(void)
{
    each_step([] {
        run([] { configured<<<1, WIDTH, 0, stream>>>({y, x, NULL, 1, step * 7 % 5}); });
    });
}

static void hoisted(void)
{
    float *ones = new_floats(1);
    each_step([&] {
        if (!graphed || step == 0)
            shift<<<1, WIDTH, 0, stream>>>(z, ones, 1);
        run([] {
            shift<<<1, WIDTH, 0, stream>>>(y, x, 2);
            add<<<1, WIDTH, 0, stream>>>(y, z);
        });
    });
}

static void warmed_state(void)
{
    const auto work = [] { add<<<1, WIDTH, 0, stream>>>(y, x); };
    upload(x, STEPS);
    for (int i = 0; graphed && i < 2; i++)
        work();
    each_step([&] { run(work); });
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {{"decay", decay},
              {"long-run", long_run},
              {"unrolled", unrolled},
              {"in-a-struct", in_a_struct},
              {"in-a-pair", in_a_pair},
              {"slices", slices},
              {"append", append},
              {"rebind", rebind},
              {"kept", kept},
              {"always", [] { optional(0); }},
              {"never", [] { optional(2); }},
              {"growing-copy", growing_copy},
              {"host-buffers", host_buffers},
              {"swapped", swapped},
              {"padded", padded},
              {"tagged", tagged},
              {"tagged-early", tagged_early},
              {"unused-member", unused_member},
              {"hoisted", hoisted},
              {"warmed-state", warmed_state}};

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        graphed |= strcmp(argv[i], "graph") == 0;
        fixed |= strcmp(argv[i], "fixed") == 0;
        noisy |= strcmp(argv[i], "noisy") == 0;
        noisy_at_once |= strcmp(argv[i], "noisy-at-once") == 0;
        unseeded |= strcmp(argv[i], "unseeded") == 0;
    }
    cudaStreamCreate(&stream);
    cudaMallocHost(&noise, WIDTH * sizeof(float));
    memset(noise, 0, WIDTH * sizeof(float));
    x = new_floats(1);
    y = new_floats(1);
    z = new_floats(1);
    for (const auto &scene : scenes)
        if (argc > 1 && strcmp(argv[1], scene.name) == 0) {
            scene.play();
            return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
        }
    fputs("loops: no such scene\n", stderr);
    return 2;
}
