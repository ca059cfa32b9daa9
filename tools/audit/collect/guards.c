/*
 * A source's pages are made read-only, and a target's unreadable. After a fault on a target, the
 * instruction runs alone with the pages readable. If it faults again it is a write.
 *
 * A read of a small target may be a poll. Whether a loop goes round must not depend on timing, so
 * the first reads are shown the bytes from before the copy, as a slower device would show them.
 *
 *   while (!*flag) {}    one instruction reads again and again, until it sees the change: a poll
 *   total += *result;    it reads once: too soon
 *   a[i] /= *result;     in a loop, it goes on after the change: that cannot be told
 *
 * A large target can be polled too. But one changed word does not show that all have arrived, so
 * there a loop is never more than `read-or-poll`.
 *
 * The pages are those wholly inside the copy, or all that it touches if it has its allocation to
 * itself. host_memory.c decides that. A guard lasts until the host could know that the copy is
 * complete, or until later work may signal through pinned or managed memory. The threads of
 * jemalloc and ZeroMQ may block SIGSEGV without ending all guards.
 */
#include "guards.h"

#include "containers.h"
#include "earlier_bytes.h"
#include "faults.h"
#include "host_memory.h"
#include "locations.h"
#include "pending.h"
#include "recorder.h"
#include "signal_masks.h"
#include "work.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MAX_GUARDS = 64,
    FIRST_COPIES = 64, /* of each source location are guarded, */
    THEN_ONE_IN = 61,  /* and then these; a prime, so that a cycle of buffers is covered */
    FLAG_BYTES = 64,
    POLL_READS = 3,    /* of one address by one instruction */
    FLAG_READS = 80,   /* in all */
    LARGE_READS = 16,  /* the same for a larger target */
    PATH_STEPS = 64,   /* the instructions after a read, in which a poll acts on the value */
    STEPS_A_CALL = 256 /* over other bytes of its pages; then a guard is open until the next call */
};

#define PART_OF_A_PAGE "where a copy writes only a part of a page"
#define LATER_COPIES "for most copies after the first 64 from one line"
#define NEAR_HOST_FUNCTION "while a host function may use it"
#define UNPROTECTED "for copies whose pages could not be protected"

/* LEFT_ALONE is for a flag that was still untouched when its guard was lifted. */
enum verdict { UNTOUCHED, READ, WRITTEN, READ_OR_POLLED, POLLED, LEFT_ALONE };

struct flag {
    unsigned char before[FLAG_BYTES], after[FLAG_BYTES];
    uint64_t address; /* of those: all of a flag, or the bytes of a large target that are read */
    size_t size;
    bool holds_still, shows_before;
    uint64_t path_before;       /* that the program took after it read the earlier value */
    uint64_t reads[FLAG_READS]; /* a key for each: its thread, instruction and address */
    size_t read_count;
};

/* A slot is free once it is neither active nor has a verdict to record. */
static struct guard {
    bool active, armed, is_target, is_flag, was_left_open, read_was_recorded;
    uint32_t op, node, stream; /* 0 while its copy is being issued */
    uint32_t steps;
    enum verdict verdict;
    uint64_t address, size;
    struct pages pages;
    struct call_stack stack; /* of the first access */
    struct flag flag;
    struct earlier_bytes *earlier; /* of a large target, or NULL */
} guards[MAX_GUARDS];

static struct guard *slots_end = guards; /* the slots from here on are free */

static struct guard *next_active(struct guard *slot)
{
    while (slot < slots_end && !slot->active)
        slot++;
    return slot;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_GUARD(name)                                                                       \
    for (struct guard *name = next_active(guards); name < slots_end; name = next_active(name + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The latest copy whose pinned target has a part with no guard. */
static struct unguarded {
    uint32_t op, stream;
    const char *which;
} unguarded;

static bool stopped;
static uint64_t openings; /* how often pages have been opened */

/* The instruction that is running alone. */
static struct step {
    struct guard *target; /* that it may be reading */
    uint64_t read;        /* its key */
} step;

/* The instructions that follow a poll's read. Only the thread that is in a step uses this. */
static struct path {
    struct guard *flag; /* NULL if none is being followed */
    uint32_t op, steps;
    const void *start; /* the instruction that read */
    uint64_t key;
    bool saw_change;
} path;

/* The signal handlers cannot take the collector's lock, so all of the above has this one. */
static atomic_flag busy = ATOMIC_FLAG_INIT;

static void acquire(void)
{
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
}

static void release(void)
{
    atomic_flag_clear(&busy);
}

static void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool protect(const struct guard *guard, int protection)
{
    return mprotect(pointer_to(guard->pages.low), guard->pages.high - guard->pages.low,
                    protection) == 0;
}

static bool is_on(const struct guard *guard, uint64_t address, uint64_t size)
{
    return guard->pages.low < address + size && address < guard->pages.high;
}

/* Only bytes that the copy has changed are written, since it may be about to write the others. */
static void show(const struct flag *flag, const unsigned char *values)
{
    volatile unsigned char *bytes = pointer_to(flag->address);
    for (size_t i = 0; i < flag->size; i++)
        if (flag->before[i] != flag->after[i])
            bytes[i] = values[i];
}

/* Guards that share its pages are opened with it. */
static void open_guard(struct guard *guard)
{
    if (!guard->armed)
        return;
    guard->armed = false;
    openings++;
    protect(guard, PROT_READ | PROT_WRITE);
    if (guard->flag.shows_before)
        show(&guard->flag, guard->flag.after);
    guard->flag.shows_before = false;
    FOR_EACH_GUARD (other)
        if (is_on(other, guard->pages.low, guard->pages.high - guard->pages.low))
            open_guard(other);
}

static void lift(struct guard *guard)
{
    open_guard(guard);
    guard->active = false;
    const bool saw_everything = guard->op && !guard->was_left_open && step.target != guard;
    if (guard->is_flag && guard->verdict == UNTOUCHED && saw_everything)
        guard->verdict = LEFT_ALONE;
    if (guard->verdict == READ && guard->read_was_recorded)
        guard->verdict = UNTOUCHED;
    if (step.target == guard)
        step.target = NULL;
}

static void lift_up_to(uint32_t op, const struct guard *except)
{
    FOR_EACH_GUARD (guard)
        if (guard->op <= op && guard != except)
            lift(guard);
}

static bool wants_arming(const struct guard *guard)
{
    return !guard->armed && guard->steps < STEPS_A_CALL;
}

/* Targets come last, since theirs is the stronger protection. */
static void arm(void)
{
    FOR_EACH_GUARD (guard)
        if (wants_arming(guard))
            FOR_EACH_GUARD (other)
                if (is_on(other, guard->pages.low, guard->pages.high - guard->pages.low))
                    open_guard(other);
    for (int targets = 0; targets < 2; targets++) {
        FOR_EACH_GUARD (guard) {
            if (!wants_arming(guard) || guard->is_target != targets)
                continue;
            guard->armed = true;
            if (!protect(guard, targets ? PROT_NONE : PROT_READ))
                lift_up_to(UINT32_MAX, NULL);
        }
    }
}

/* ---- In the signal handlers */

/* A native stack starts at the instruction, and holds addresses that are one past a call. */
static void read_stack(struct call_stack *stack, void *instruction)
{
    audit_read_stack(stack);
    if (stack->python_count)
        return;
    size_t first = 0;
    while (first < stack->native_count && stack->native[first] != instruction)
        first++;
    stack->native_count = first < stack->native_count ? stack->native_count - first : 1;
    if (stack->native_count > 1)
        memmove(stack->native, stack->native + first, stack->native_count * sizeof *stack->native);
    stack->native[0] = (char *)instruction + 1;
}

static size_t times_read(const struct flag *flag, uint64_t read)
{
    size_t times = 0;
    for (size_t i = 0; i < flag->read_count; i++)
        times += flag->reads[i] == read;
    return times;
}

/* Sets what `flag` needs to show the bytes at that address, and returns whether they are known. */
static bool choose_bytes(struct guard *guard, uint64_t address)
{
    struct flag *flag = &guard->flag;
    if (guard->is_flag)
        return flag->holds_still;
    const uint64_t left = guard->address + guard->size - address;
    flag->address = address;
    flag->size = left < FLAG_BYTES ? left : FLAG_BYTES;
    if (address + flag->size > guard->pages.high)
        flag->size = guard->pages.high - address;
    const unsigned char *before = audit_earlier_bytes_at(guard->earlier, address, flag->size);
    if (before)
        memcpy(flag->before, before, flag->size);
    return before != NULL;
}

static void begin_read(struct guard *guard, uint64_t address, void *instruction)
{
    struct flag *flag = &guard->flag;
    const uint64_t reader = audit_key_with((uintptr_t)pthread_self(), (uintptr_t)instruction);
    step = (struct step){guard, audit_key_with(reader, address)};
    if (guard->verdict == UNTOUCHED)
        read_stack(&guard->stack, instruction);
    open_guard(guard);
    path.start = instruction;
    if (choose_bytes(guard, address) && guard->verdict != POLLED &&
        times_read(flag, step.read) < POLL_READS) {
        memcpy(flag->after, pointer_to(flag->address), flag->size);
        show(flag, flag->before);
        flag->shows_before = true;
    }
    guard->armed = true;
    protect(guard, PROT_READ);
}

static void end_large_read(struct guard *guard, bool showed_before)
{
    struct flag *flag = &guard->flag;
    flag->reads[flag->read_count++] = step.read;
    const size_t times = times_read(flag, step.read);
    /* If the copy arrived during the instruction, a poll may have ended at once. */
    const bool may_have_ended = showed_before && times == flag->read_count &&
                                memcmp(flag->after, pointer_to(flag->address), flag->size) != 0;
    guard->verdict = times > POLL_READS || may_have_ended ? READ_OR_POLLED : READ;
    if (guard->verdict != READ || flag->read_count == LARGE_READS)
        lift_up_to(guard->op, NULL);
}

static void end_read(struct guard *guard)
{
    struct flag *flag = &guard->flag;
    const bool showed_before = flag->shows_before;
    open_guard(guard);
    if (!showed_before) /* the host may have seen that the device has come this far */
        lift_up_to(guard->op, guard);
    if (!guard->is_flag) {
        end_large_read(guard, showed_before);
        return;
    }
    if (!flag->holds_still) {
        guard->verdict = READ_OR_POLLED;
        lift(guard);
        return;
    }
    flag->reads[flag->read_count++] = step.read;
    const size_t times = times_read(flag, step.read);
    const bool has_changed = memcmp(flag->before, pointer_to(guard->address), guard->size) != 0;
    const bool ignores_change = times > (size_t)2 * POLL_READS;
    if (times > POLL_READS)
        guard->verdict = ignores_change ? READ_OR_POLLED : POLLED;
    else if (guard->verdict != POLLED && (times > 1 || !showed_before))
        guard->verdict = READ_OR_POLLED;
    else if (guard->verdict == UNTOUCHED)
        guard->verdict = READ;
    if (ignores_change || (guard->verdict == POLLED && !has_changed))
        lift(guard);
    if (flag->read_count == FLAG_READS)
        lift_up_to(guard->op, NULL);
    if (guard->active && (times == POLL_READS || times == POLL_READS + 1))
        path = (struct path){guard, guard->op, .start = path.start, .saw_change = !showed_before};
}

/*
 * A loop that takes another path once it sees the change is a poll for certain. Its guard goes at
 * once, since the program may now give the flag to a system call.
 */
static void end_path(void)
{
    struct guard *guard = path.flag;
    path.flag = NULL;
    if (!guard || !guard->active || guard->op != path.op)
        return;
    if (!path.saw_change)
        guard->flag.path_before = path.key;
    else if (guard->verdict == POLLED && path.key != guard->flag.path_before)
        lift(guard);
}

/* Returns whether the path goes on. It must not wait for the lock, which this thread may hold. */
static bool follow_path(const void *next)
{
    path.key = audit_key_with(path.key, (uintptr_t)next);
    if (next && next != path.start && ++path.steps < PATH_STEPS)
        return true;
    if (!atomic_flag_test_and_set(&busy)) {
        end_path();
        release();
    }
    path.flag = NULL;
    return false;
}

static void catch_write(uint64_t address, void *instruction)
{
    FOR_EACH_GUARD (guard) {
        if (address - guard->address >= guard->size)
            continue;
        if (guard->verdict == UNTOUCHED)
            read_stack(&guard->stack, instruction);
        if (guard->verdict == UNTOUCHED)
            guard->verdict = WRITTEN;
        lift(guard);
    }
}

/* Another thread may have opened the page since the fault, so each thread gets a second try. */
static enum fault_answer retry_once(uint64_t address)
{
    static uint64_t last;
    const uint64_t access = audit_key_with((uintptr_t)pthread_self(), address);
    const uint64_t attempt = audit_key_with(access, openings);
    const bool tried = attempt == last;
    last = attempt;
    return tried ? FAULT_FOREIGN : FAULT_RETRY;
}

static enum fault_answer answer_fault(uint64_t address, void *instruction)
{
    struct guard *on_page = NULL, *target = NULL;
    FOR_EACH_GUARD (guard) {
        if (!guard->armed || !is_on(guard, address, 1))
            continue;
        on_page = guard;
        if (guard->is_target && address - guard->address < guard->size)
            target = guard;
    }
    if (!on_page)
        return retry_once(address);
    if (target && !target->op) { /* another thread is watching for the copy */
        lift_up_to(UINT32_MAX, NULL);
        return FAULT_RETRY;
    }
    if (target && !step.target) {
        begin_read(target, address, instruction);
        return FAULT_STEP;
    }
    /* A source can be read, unless a target shares its page. One instruction can touch two. */
    bool is_write = !target || target == step.target;
    FOR_EACH_GUARD (guard)
        is_write &= !guard->is_target || guard == step.target || !is_on(guard, address, 1);
    on_page->was_left_open |= ++on_page->steps >= STEPS_A_CALL;
    open_guard(on_page);
    if (is_write)
        catch_write(address, instruction);
    return FAULT_STEP;
}

static enum fault_answer faulted(uint64_t address, void *instruction)
{
    acquire();
    end_path();
    const enum fault_answer answer = answer_fault(address, instruction);
    release();
    return answer;
}

static bool stepped(const void *next)
{
    if (!path.flag) {
        acquire();
        if (step.target)
            end_read(step.target);
        step.target = NULL;
        arm();
        release();
    }
    return path.flag && follow_path(next);
}

/* ---- In the program's calls */

static void after_fork(void)
{
    lift_up_to(UINT32_MAX, NULL);
    stopped = true;
    release();
}

static bool can_catch(void)
{
    static const struct fault_handlers handlers = {faulted, stepped};
    static bool started;
    if (!started)
        pthread_atfork(acquire, release, after_fork);
    started = true;
    return audit_catch_faults(&handlers);
}

static bool is_download(const struct task *task)
{
    return task->kind == TASK_COPY && task->from_space == SPACE_DEVICE &&
           task->to_space == SPACE_PINNED && task->to.width && task->to.rows;
}

static bool is_upload(const struct task *task)
{
    return task->kind == TASK_COPY && task->from_space == SPACE_PINNED &&
           task->to_space == SPACE_DEVICE && task->to.width && task->to.rows;
}

static bool may_be_flag(const struct task *task)
{
    return is_download(task) && task->to.width * task->to.rows <= FLAG_BYTES;
}

static struct hash_table copies; /* how many, by source location */

static bool next_is_due(uint32_t location)
{
    const uint64_t earlier = audit_table_get(&copies, location);
    return earlier < FIRST_COPIES || earlier < audit_settings.launches ||
           earlier % THEN_ONE_IN == 0;
}

static bool is_due(uint32_t location)
{
    const bool due = next_is_due(location);
    audit_put(&copies, location, audit_table_get(&copies, location) + 1);
    return due;
}

static bool is_free(const struct guard *slot)
{
    return !slot->active && slot->verdict == UNTOUCHED;
}

/* Returns NULL if there is no room. */
static struct guard *add_guard(struct extent bytes, struct pages pages, bool is_target)
{
    struct guard *slot = guards;
    while (slot < slots_end && !is_free(slot))
        slot++;
    if (slot == guards + MAX_GUARDS)
        return NULL;
    slots_end += slot == slots_end;
    free(slot->earlier);
    *slot = (struct guard){.active = true,
                           .is_target = is_target,
                           .address = bytes.address,
                           .size = bytes.width * bytes.rows,
                           .pages = pages};
    return slot;
}

/* Another thread may be polling a flag already, so its guard comes before its copy. */
void audit_before_copy(const struct task *task)
{
    if (stopped || !audit_recording() || !is_download(task))
        return;
    const struct pages pages = audit_pages_of_copy(task->to, true);
    const uint64_t size = task->to.width * task->to.rows;
    const bool is_flag = may_be_flag(task);
    const bool keeps_bytes = !is_flag && pages.high && next_is_due(task->location);
    acquire();
    FOR_EACH_GUARD (guard) {
        if (guard->is_target && guard->address == task->to.address)
            lift(guard);
        else if ((is_flag || keeps_bytes) && is_on(guard, task->to.address, size))
            open_guard(guard);
    }
    const bool protects_others = next_active(guards) < slots_end;
    struct guard *guard = is_flag && pages.high && (protects_others || is_due(task->location))
                              ? add_guard(task->to, pages, true)
                              : NULL;
    if (guard) {
        guard->is_flag = true;
        guard->flag.address = guard->address;
        guard->flag.size = size;
        memcpy(guard->flag.before, pointer_to(guard->address), size);
    } else if (is_flag) {
        lift_up_to(UINT32_MAX, NULL);
    } else if (keeps_bytes) {
        audit_keep_earlier_bytes(task->to.address, size);
    } else {
        free(audit_take_earlier_bytes(task->to.address, size)); /* an older copy's */
    }
    release();
}

/* The guard that audit_before_copy() has set, if nothing has lifted it since. */
static struct guard *unclaimed_guard(uint64_t address)
{
    FOR_EACH_GUARD (guard)
        if (!guard->op && guard->address == address)
            return guard;
    return NULL;
}

void audit_guard_copy(uint32_t op, uint32_t node, uint32_t stream, const struct task *task,
                      bool (*holds_still)(void))
{
    const bool is_target = is_download(task), is_flag = may_be_flag(task);
    if (stopped || !audit_recording() || !(is_target || is_upload(task)))
        return;
    const struct extent bytes = is_target ? task->to : task->from;
    const struct pages pages = audit_pages_of_copy(bytes, is_target);
    if (audit_may_be_complete(stream, op))
        return;
    const bool covers_all =
        pages.low <= bytes.address && bytes.address + bytes.width * bytes.rows <= pages.high;
    const bool is_chosen = pages.high && (is_flag || is_due(task->location));
    if (is_target && !(is_chosen && covers_all))
        unguarded = (struct unguarded){op, stream, covers_all ? LATER_COPIES : PART_OF_A_PAGE};
    if (!is_chosen)
        return;
    acquire();
    const bool must_hold_still = is_flag && unclaimed_guard(bytes.address);
    release();
    const bool is_still = must_hold_still && holds_still();
    acquire();
    struct guard *guard =
        is_flag ? unclaimed_guard(bytes.address) : add_guard(bytes, pages, is_target);
    if (guard) {
        guard->op = op;
        guard->node = node;
        guard->stream = stream;
        guard->flag.holds_still = is_still;
        if (is_target && !is_flag)
            guard->earlier = audit_take_earlier_bytes(guard->address, guard->size);
    } else if (is_target) {
        const bool is_late = audit_table_get(&copies, task->location) > FIRST_COPIES;
        unguarded = (struct unguarded){op, stream, is_late ? LATER_COPIES : UNPROTECTED};
    }
    release();
}

void audit_skip_guard(const struct task *task)
{
    if (is_download(task) || is_upload(task))
        audit_once("unseen " UNWATCHED_PINNED NEAR_HOST_FUNCTION);
}

static bool is_guarded(uint32_t op, uint32_t node)
{
    bool found = false;
    acquire();
    FOR_EACH_GUARD (guard)
        found |= guard->op == op && guard->node == node;
    release();
    return found;
}

static bool is_signal(uint32_t op, uint32_t node, const struct task *task)
{
    if (task->kind == TASK_KERNEL)
        return audit_is_given_host_memory(task);
    if (is_download(task))
        return may_be_flag(task) && !is_guarded(op, node);
    if (task->kind == TASK_COPY || task->kind == TASK_MEMSET)
        return audit_is_host_memory(task->to.address);
    return task->kind == TASK_OPAQUE;
}

bool audit_has_guards(void)
{
    return slots_end > guards;
}

void audit_lift_if_written(uint32_t op, uint64_t address)
{
    if (audit_has_guards() && audit_is_host_memory(address))
        audit_lift_up_to(op);
}

/* Returns whether one of those guards was on a target. */
static bool lift_complete(void)
{
    bool lifted_a_target = false;
    acquire();
    FOR_EACH_GUARD (guard) {
        if (!guard->op || !audit_may_be_complete(guard->stream, guard->op))
            continue;
        lifted_a_target |= guard->is_target;
        lift(guard);
    }
    release();
    return lifted_a_target;
}

void audit_lift_complete(void)
{
    lift_complete();
    audit_record_host_accesses();
}

void audit_lift_for_host_function(void)
{
    if (lift_complete())
        audit_once("unseen " UNWATCHED_PINNED NEAR_HOST_FUNCTION);
    audit_record_host_accesses();
}

/* A flag that has only been read so far may yet have turned out to be polled. */
static void doubt_reads(uint32_t op)
{
    FOR_EACH_GUARD (guard)
        if (guard->op <= op && guard->is_flag && guard->verdict == READ)
            guard->verdict = READ_OR_POLLED;
}

void audit_lift_up_to(uint32_t op)
{
    acquire();
    doubt_reads(op);
    lift_up_to(op, NULL);
    release();
}

static void mark_unordered(void *is_unordered, const struct pending_work *work)
{
    FOR_EACH_GUARD (guard)
        ((bool *)is_unordered)[guard - guards] |= guard->op == work->op;
}

void audit_lift_if_signal(uint32_t op, uint32_t node, uint32_t stream, const struct task *task)
{
    if (task->kind == TASK_WAIT) /* it puts its graph behind work that the clocks do not show */
        audit_lift_up_to(op);
    if (!audit_has_guards() || !is_signal(op, node, task))
        return;
    bool is_unordered[MAX_GUARDS] = {false};
    acquire();
    audit_each_unordered(stream, mark_unordered, is_unordered);
    FOR_EACH_GUARD (guard) {
        if (is_unordered[guard - guards])
            continue;
        if (guard->is_flag && guard->verdict == READ)
            guard->verdict = READ_OR_POLLED;
        lift(guard);
    }
    release();
}

void audit_host_queries(void)
{
    acquire();
    doubt_reads(UINT32_MAX);
    release();
}

void audit_lift_within(uint64_t address, uint64_t size)
{
    acquire();
    FOR_EACH_GUARD (guard)
        if (is_on(guard, address, size))
            lift(guard);
    release();
}

void audit_stop_guarding(void)
{
    stopped = true;
    audit_lift_within(0, UINT64_MAX);
    audit_record_host_accesses();
}

void audit_before_reading(uint64_t address, uint64_t size)
{
    acquire();
    FOR_EACH_GUARD (guard)
        if (guard->is_target && is_on(guard, address, size))
            open_guard(guard);
    release();
}

void audit_open_guards(void)
{
    acquire();
    FOR_EACH_GUARD (guard)
        open_guard(guard);
    release();
}

void audit_arm_guards(void)
{
    if (unguarded.op && !audit_may_be_complete(unguarded.stream, unguarded.op))
        audit_once("unseen " UNWATCHED_PINNED "%s", unguarded.which);
    unguarded.op = 0;
    if (!audit_has_guards())
        return;
    if (!audit_recording() || !can_catch() || audit_some_thread_blocks_faults()) {
        audit_once("unseen " UNWATCHED_PINNED "while faults could not be caught, as when a thread "
                   "blocks SIGSEGV");
        acquire();
        FOR_EACH_GUARD (guard)
            guard->was_left_open = true;
        release();
        audit_lift_up_to(UINT32_MAX);
        return;
    }
    acquire();
    FOR_EACH_GUARD (guard)
        guard->steps = 0;
    if (!step.target)
        arm();
    release();
}

/*
 * Takes out a guard whose verdict is final, if there is one. A read of a large target is recorded
 * at once, and its guard stays to see whether the read was a poll after all.
 */
static bool take_verdict(struct guard *taken)
{
    bool found = false;
    acquire();
    for (struct guard *guard = guards; guard < slots_end; guard++) {
        if (!found && guard->active && !guard->is_flag && guard->verdict == READ &&
            !guard->read_was_recorded) {
            *taken = *guard;
            found = guard->read_was_recorded = true;
        }
        if (found || guard->verdict == UNTOUCHED || (guard->active && guard->verdict != POLLED))
            continue;
        lift(guard);
        *taken = *guard;
        guard->verdict = UNTOUCHED;
        found = true;
    }
    while (slots_end > guards && is_free(slots_end - 1))
        slots_end--;
    release();
    return found;
}

/* A system call on a protected page raises no signal. Only the thread's errno shows it. */
static void note_failed_system_call(void)
{
    if (errno == EFAULT && audit_has_guards())
        audit_once("unseen " UNWATCHED_PINNED "in a system call, which failed with EFAULT: wait "
                   "for the copy first");
}

void audit_record_host_accesses(void)
{
    static const char *const words[] = {
        [READ] = "read", [WRITTEN] = "write", [READ_OR_POLLED] = "read-or-poll"};
    uint32_t polled[MAX_GUARDS];
    size_t polled_count = 0;
    struct guard guard;
    note_failed_system_call();
    while (audit_has_guards() && polled_count < MAX_GUARDS && take_verdict(&guard)) {
        if (guard.verdict == POLLED)
            polled[polled_count++] = guard.op;
        else if (guard.verdict == LEFT_ALONE)
            audit_routine_line("untouched %u %u", guard.op, guard.node);
        else
            audit_line("host %u %u %s %u", guard.op, guard.node, words[guard.verdict],
                       audit_location(&guard.stack));
    }
    for (size_t i = 0; i < polled_count; i++)
        audit_waited(WAITED_OP, polled[i]);
}
