/* Direct launches. Each is recorded as its call ends, when its arguments can be asked about. */
#include "handlers.h"

#include "audit/collect/guards.h"
#include "audit/collect/tracing.h"
#include "captures.h"
#include "streams.h"
#include "tracer.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local struct launch {
    bool in_call, tracing, programmatic;
    struct kernel_call called; /* its function is set once the driver has started it, as are: */
    struct started_kernel kernel;
    uint32_t stream;
    CUevent start_event; /* which completes once the kernel has started */
} current;

static bool is_programmatic(const CUlaunchConfig *config)
{
    bool programmatic = false;
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            programmatic = config->attrs[i].value.programmaticStreamSerializationAllowed;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            audit_once("unfollowed the order that comes of a programmatic event");
    }
    return programmatic;
}

static CUevent start_event_of(const CUlaunchConfig *config)
{
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            return config->attrs[i].value.launchCompletionEvent.event;
    return NULL;
}

void before_launch(void)
{
    const cuLaunchKernel_params *plain = call.parameters; /* a cooperative one lacks only `extra` */
    const cuLaunchKernelEx_params *extended = call.parameters;
    const bool is_extended = strstr(call.name, "KernelEx");
    if (is_extended)
        current = (struct launch){.programmatic = is_programmatic(extended->config),
                                  .start_event = start_event_of(extended->config),
                                  .called.pointers = extended->kernelParams,
                                  .called.extra = extended->extra};
    else
        current =
            (struct launch){.called.pointers = plain->kernelParams,
                            .called.extra = strstr(call.name, "Cooperative") ? NULL : plain->extra};
    current.in_call = true;
    const uint64_t kernel = KEY(is_extended ? extended->f : plain->f);
    const bool is_new = audit_trace_kernel(kernel, call.location, stream_of_call(), any_capture());
    current.tracing = begin_launch(
        (struct launch_plan){.subject = kernel, .kernels = 1, .trace = should_trace(is_new)});
}

void on_launch(const Sanitizer_LaunchData *launch)
{
    const bool expected = current.in_call && !current.called.function;
    const struct started_kernel kernel =
        start_kernel(launch, expected && current.tracing, current.programmatic);
    const uint32_t stream = launch->hApiStream /* only under a green context */
                                ? stream_number(launch->apiContext, launch->hApiStream)
                                : stream_number(launch->context, launch->hStream);
    if (!expected) {
        audit_op(stream, this_thread(), &kernel.task, false);
        return;
    }
    current.called.module = launch->module;
    current.called.function = launch->function;
    current.called.name = launch->functionName;
    current.kernel = kernel;
    current.stream = stream;
}

void after_launch(void)
{
    struct task *task = &current.kernel.task;
    if (current.called.function && call.succeeded) {
        task->location = call.location;
        task->programmatic = current.programmatic;
        task->abridged = !audit_settings.values && call.tracing != TRACE_TO_SAVE;
        struct implied_accesses implied = {0};
        read_arguments(current.called, task, current.kernel.traced ? &implied : NULL);
        if (current.start_event)
            audit_record(event_number(current.start_event), current.stream);
        const uint32_t op = audit_op(current.stream, this_thread(), task, current.kernel.traced);
        call.op = op;
        audit_lift_if_signal(op, 0, current.stream, task);
        attribute_kernel(&current.kernel, op, &implied);
        free(implied.items);
        free((char *)task->arguments);
    }
    if (current.tracing)
        end_trace();
    current = (struct launch){0};
}
