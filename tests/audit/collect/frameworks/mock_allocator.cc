/*
 * Stands in for libc10_cuda.so. It is C++, so that the compiler decides the symbols, the virtual
 * table and std::function. These options make it another version:
 *   -DWITH_POOL   entries have the pool, as from PyTorch 2.8
 *   -DMOVED       a field has moved, and no signature shows it
 *   -DRENAMED     record_trace() has a signature that no version has
 */
#include "mock_allocator.h"

#include <functional>
#include <memory>
#include <utility>
#include <vector>

struct CUstream_st;

namespace c10
{
struct GatheredContext;
}

namespace c10::cuda::CUDACachingAllocator
{
using Pool = std::pair<unsigned long long, unsigned long long>;
using Filter = std::function<bool(CUstream_st *)>;
struct AllocatorState;

struct TraceEntry {
    enum Action { ALLOC, FREE_REQUESTED, FREE_COMPLETED, SEGMENT_ALLOC, SEGMENT_FREE };
    Action action;
    signed char device;
    size_t address;
    std::shared_ptr<GatheredContext> context;
#ifdef MOVED
    size_t number;
#endif
    CUstream_st *stream;
    size_t size;
    Pool pool; /* the time, without WITH_POOL */
};
using Tracker = std::function<void(const TraceEntry &)>;

struct CUDAAllocator {
    virtual void attachAllocatorTraceTracker(Tracker)
    {
    }
    virtual void beginAllocateToPool(signed char, Pool, Filter)
    {
    }
};
struct CudaMallocAsyncAllocator : CUDAAllocator {
};
struct CUDAPluggableAllocator : CUDAAllocator {
};

struct Block {
    size_t address, size;
    CUstream_st *stream;
    Pool pool;
};

namespace Native
{
struct DeviceCachingAllocator {
    std::vector<Tracker> trackers;
    std::vector<std::pair<Pool, Filter>> captures;

    void record_trace(TraceEntry::Action action, size_t address, size_t size, CUstream_st *stream,
                      signed char device,
#if defined WITH_POOL
                      Pool pool,
#elif defined RENAMED
                      int,
#endif
                      std::shared_ptr<GatheredContext>)
    {
        static size_t count;
        TraceEntry entry{};
        entry.action = action, entry.device = device, entry.address = address;
        entry.stream = stream, entry.size = size, entry.pool = {++count, 99};
#if defined WITH_POOL
        entry.pool = pool;
#endif
#ifdef MOVED
        entry.number = count;
#endif
        for (const Tracker &tracker : trackers)
            tracker(entry);
    }

    void record(TraceEntry::Action action, const Block &block)
    {
        record_trace(action, block.address, block.size, block.stream, 1,
#if defined WITH_POOL
                     block.pool,
#elif defined RENAMED
                     0,
#endif
                     nullptr);
    }
};

struct NativeCachingAllocator : CUDAAllocator {
    DeviceCachingAllocator device;
    Block last;

    void attachAllocatorTraceTracker(Tracker tracker) override
    {
        device.trackers.push_back(tracker);
    }
    void beginAllocateToPool(signed char, Pool pool, Filter filter) override
    {
        device.captures.emplace_back(pool, filter);
    }
    void malloc(size_t address, size_t size, CUstream_st *stream, size_t segment_size)
    {
        last = {address, size, stream, {}};
        for (const auto &[pool, filter] : device.captures)
            if (filter(stream))
                last.pool = pool;
        if (segment_size) {
            driver_allocates();
            device.record(TraceEntry::SEGMENT_ALLOC, {address, segment_size, stream, last.pool});
        }
        device.record(TraceEntry::ALLOC, last);
    }
    void setCheckpointPoolState(signed char, std::shared_ptr<AllocatorState>)
    {
        device.record(TraceEntry::ALLOC, last);
    }
    void process_events(void (*query)())
    {
        query();
    }
};
} // namespace Native

static Native::NativeCachingAllocator native;
CUDAAllocator *allocator = &native;
} // namespace c10::cuda::CUDACachingAllocator

using namespace c10::cuda::CUDACachingAllocator;

void mock_use_backend(bool pluggable)
{
    static CUDAPluggableAllocator plugged;
    static CudaMallocAsyncAllocator asynchronous;
    allocator = pluggable ? static_cast<CUDAAllocator *>(&plugged) : &asynchronous;
}

void mock_allocate(size_t address, size_t size, size_t stream, size_t segment_size)
{
    native.malloc(address, size, reinterpret_cast<CUstream_st *>(stream), segment_size);
}

void mock_free_last(void)
{
    native.device.record(TraceEntry::FREE_REQUESTED, native.last);
    native.device.record(TraceEntry::FREE_COMPLETED, native.last);
}

static const auto held_by_filters = std::make_shared<int>();

void mock_begin_pool(size_t first, size_t second, size_t stream)
{
    allocator->beginAllocateToPool(1, {first, second}, [stream, held = held_by_filters](void *on) {
        return on == reinterpret_cast<void *>(stream);
    });
}

long mock_end_pools(void)
{
    native.device.captures.clear();
    return held_by_filters.use_count() - 1;
}

void mock_rewind(void)
{
    native.setCheckpointPoolState(1, nullptr);
}

void mock_process_events(void (*query)(void))
{
    native.process_events(query);
}
