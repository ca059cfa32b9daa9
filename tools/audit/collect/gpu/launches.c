/* Direct launches. Each is recorded as its call ends, when its arguments can be asked about. */
#include "collector.h"

#include "audit/collect/looks.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local struct launch {
    bool in_call, watching, programmatic;
    void **pointers, **extra;
    /* Once the driver has started it: */
    CUfunction function;
    struct started kernel;
    uint32_t stream;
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

void before_launch(void)
{
    const cuLaunchKernel_params *plain = call.parameters; /* a cooperative one lacks only `extra` */
    const cuLaunchKernelEx_params *extended = call.parameters;
    const bool is_extended = strstr(call.name, "KernelEx");
    if (is_extended)
        current = (struct launch){.programmatic = is_programmatic(extended->config),
                                  .pointers = extended->kernelParams,
                                  .extra = extended->extra};
    else
        current = (struct launch){.pointers = plain->kernelParams,
                                  .extra = strstr(call.name, "Cooperative") ? NULL : plain->extra};
    current.in_call = true;
    current.watching = audit_look_at_kernel(KEY(is_extended ? extended->f : plain->f),
                                            call.location, KEY(call.stream), any_capture()) &&
                       begin_watch(false);
}

void on_launch(const Sanitizer_LaunchData *launch)
{
    const bool expected = current.in_call && !current.function;
    const struct started kernel =
        start_kernel(launch, expected && current.watching, current.programmatic);
    const uint32_t stream = launch->hApiStream /* only under a green context */
                                ? stream_number(launch->apiContext, launch->hApiStream)
                                : stream_number(launch->context, launch->hStream);
    if (!expected) {
        audit_op(stream, this_thread(), &kernel.task);
        return;
    }
    current.function = launch->function;
    current.kernel = kernel;
    current.stream = stream;
}

void after_launch(void)
{
    struct task *task = &current.kernel.task;
    if (current.function && call.succeeded) {
        task->location = call.location;
        task->programmatic = current.programmatic;
        if (audit_settings.values || current.kernel.traits.tensor_maps)
            task->arguments = read_arguments(current.function, current.pointers, current.extra);
        name_kernel(&current.kernel, audit_op(current.stream, this_thread(), task));
        free((char *)task->arguments);
    }
    if (current.watching)
        end_watch();
    current = (struct launch){0};
}
