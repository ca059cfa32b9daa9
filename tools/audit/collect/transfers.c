#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for process_vm_readv() */
#endif

#include "transfers.h"

#include "containers.h"
#include "guards.h"
#include "pending.h"
#include "recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* A source is hashed at every wait, so of a large one only evenly spaced samples are. */
enum { MAX_SOURCES = 64, SAMPLES = 1024, SAMPLE_BYTES = 64 };

static struct source {
    uint32_t op, node, stream;
    bool pageable;
    struct extent bytes;
    uint64_t hash;
} sources[MAX_SOURCES];
static size_t source_count;

static const char *host_pointer(uint64_t address)
{
    return (const char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t span(struct extent bytes)
{
    return (bytes.rows - 1) * bytes.pitch + bytes.width;
}

/* The driver and malloc() keep addresses mapped that cannot be read. A sandbox may not say. */
static bool is_barred(uint64_t address)
{
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)host_pointer(address), 1};
    const int programs_errno = errno;
    const bool barred = process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
    errno = programs_errno;
    return barred;
}

/* A graph's copy can outlive its pageable memory, and reading that must not end the program. */
static bool is_readable(struct extent bytes)
{
    const uint64_t lead = bytes.address % (uint64_t)sysconf(_SC_PAGESIZE);
    return msync((void *)host_pointer(bytes.address - lead), lead + span(bytes), MS_ASYNC) == 0 &&
           !is_barred(bytes.address) && !is_barred(bytes.address + span(bytes) - 1);
}

static uint64_t whole_hash(struct extent bytes)
{
    uint64_t hash = 0;
    audit_before_reading(bytes.address, span(bytes));
    for (uint64_t row = 0; row < bytes.rows; row++)
        hash = audit_hash_bytes(host_pointer(bytes.address + row * bytes.pitch), bytes.width, hash);
    return hash;
}

static uint64_t sampled_hash(struct extent bytes)
{
    const uint64_t size = bytes.width * bytes.rows;
    if (size <= (uint64_t)SAMPLES * SAMPLE_BYTES)
        return whole_hash(bytes);
    uint64_t hash = 0;
    audit_before_reading(bytes.address, span(bytes));
    for (uint64_t i = 0; i < SAMPLES; i++) {
        const uint64_t at = (size - SAMPLE_BYTES) * i / (SAMPLES - 1);
        const uint64_t column = at % bytes.width, left = bytes.width - column;
        hash =
            audit_hash_bytes(host_pointer(bytes.address + at / bytes.width * bytes.pitch + column),
                             left < SAMPLE_BYTES ? left : SAMPLE_BYTES, hash);
    }
    return hash;
}

static void drop(size_t i)
{
    memmove(&sources[i], &sources[i + 1], (--source_count - i) * sizeof *sources);
}

/* Returns whether it changed, in which case it is watched no longer. */
static bool check(size_t i)
{
    const struct source *source = &sources[i];
    if ((!source->pageable || is_readable(source->bytes)) &&
        sampled_hash(source->bytes) == source->hash)
        return false;
    audit_line("changed %u %u", source->op, source->node);
    drop(i);
    return true;
}

void audit_check_sources(void)
{
    for (size_t i = source_count; i-- > 0;)
        check(i);
}

void audit_release_sources(uint32_t stream)
{
    for (size_t i = source_count; i-- > 0;)
        if (sources[i].stream == stream || audit_may_be_complete(sources[i].stream, sources[i].op))
            drop(i);
}

void audit_forget_sources(uint64_t address, uint64_t size)
{
    for (size_t i = source_count; i-- > 0;)
        if (sources[i].bytes.address < address + size &&
            address < sources[i].bytes.address + span(sources[i].bytes))
            drop(i);
}

static bool moves_bytes(const struct task *task)
{
    return task->kind == TASK_COPY && task->to.width && task->to.rows;
}

void audit_copy_issued(uint32_t op, uint32_t node, uint32_t stream, const struct task *task)
{
    const bool pageable = task->from_space == SPACE_PAGEABLE;
    if (!moves_bytes(task) || task->from_space == SPACE_DEVICE ||
        (pageable && !is_readable(task->from)))
        return;
    /* The check for `stale` must know whether an upload is the same as in the last step. */
    const bool is_small_upload =
        !node && task->from.width * task->from.rows <= (uint64_t)SAMPLES * SAMPLE_BYTES;
    if (audit_settings.values || is_small_upload)
        audit_routine_line("data %u %u %" PRIx64, op, node, whole_hash(task->from));
    if (pageable && !node) /* it has been staged */
        return;
    for (size_t i = source_count; i-- > 0;)
        if (sources[i].bytes.address == task->from.address)
            check(i);
    if (source_count == MAX_SOURCES && !check(0))
        drop(0);
    sources[source_count++] =
        (struct source){op, node, stream, pageable, task->from, sampled_hash(task->from)};
}

bool audit_wants_result(const struct task *task)
{
    return audit_settings.values && moves_bytes(task) && task->from_space == SPACE_DEVICE &&
           task->to_space != SPACE_DEVICE;
}

void audit_copy_finished(uint32_t op, uint32_t node, const struct task *task)
{
    if (audit_wants_result(task) && (task->to_space == SPACE_PINNED || is_readable(task->to)))
        audit_routine_line("data %u %u %" PRIx64, op, node, whole_hash(task->to));
}
