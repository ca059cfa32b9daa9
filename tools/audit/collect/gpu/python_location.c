#include "python_location.h"

#include "audit/collect/containers.h"
#include "audit/collect/frameworks/torch_autograd.h"
#include "audit/collect/locations.h"

static uint32_t read_location(struct python_stack stack, uint32_t caller)
{
    struct python_frame frames[MAX_PYTHON_FRAMES];
    const size_t count = read_python_stack(stack, frames, MAX_PYTHON_FRAMES);
    const bool adds_nothing = caller && count && is_python_plumbing(frames[0].file);
    return adds_nothing ? caller : audit_python_location(frames, count, caller);
}

static uint32_t location_of(struct python_stack stack, uint32_t caller)
{
    static struct hash_table known;
    const uint64_t key = python_stack_key(stack);
    if (!key)
        return caller;
    uint32_t location = (uint32_t)audit_table_get(&known, key + caller);
    if (!location) {
        location = read_location(stack, caller);
        audit_put(&known, key + caller, location);
    }
    return location;
}

static uint32_t location_of_backward_call(void)
{
    static _Thread_local struct {
        int pass;
        uint32_t location;
    } last = {NO_BACKWARD_PASS, 0};
    const int pass = torch_backward_pass();
    if (pass == NO_BACKWARD_PASS)
        return 0;
    if (pass != last.pass)
        last.location = location_of(torch_backward_call(), 0);
    last.pass = pass;
    return last.location;
}

uint32_t python_location(void)
{
    return location_of(own_python_stack(), location_of_backward_call());
}
