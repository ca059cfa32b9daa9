#include "collection.h"

#include "audit/recording/cipher.h"
#include "system/files.h"
#include "system/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define QUEUES "CUDA_DEVICE_MAX_CONNECTIONS"

/* A number that was not given clears the variable, so that none is inherited by chance. */
static const char *variable(const char *name, long value, long not_given)
{
    return value == not_given ? name : text_of("%s=%ld", name, value);
}

static struct collector collector_for(enum backend backend, struct trace_options trace, bool values,
                                      struct reordering reordering)
{
    const char *folder = temporary_folder();
    struct collector collector = {.folder = folder, .parts = parts_in(folder)};
    APPEND(collector.environment, text_of(AUDIT_FOLDER "=%s", folder));
    APPEND(collector.environment, variable(AUDIT_LAUNCHES, trace.launches, 0));
    APPEND(collector.environment, variable(AUDIT_SKIP, trace.skip, NO_NUMBER));
    APPEND(collector.environment, variable(AUDIT_VALUES, values, false));
    APPEND(collector.environment, variable(AUDIT_KEEP_ALL, trace.keep_all, false));
    APPEND(collector.environment, variable(AUDIT_ORDER, reordering.hold ? 1 : reordering.order, 0));
    APPEND(collector.environment, variable(AUDIT_HOLD, reordering.hold, 0));
    APPEND(collector.environment, variable(AUDIT_DELAY, reordering.delay_ms, 0));
    if (backend == BACKEND_MODEL || why_no_gpu_collector())
        return collector;
    APPEND(collector.environment, text_of(INJECTION "=%s", gpu_collector_path()));
    const char *profiler = getenv(NVTX_INJECTION);
    if (!reordering.order && !reordering.hold && (!profiler || !*profiler))
        APPEND(collector.environment, text_of(NVTX_INJECTION "=%s", gpu_collector_path()));
    return collector;
}

struct collector collector_to_audit(enum backend backend, struct trace_options trace, bool values)
{
    return collector_for(backend, trace, values, (struct reordering){0});
}

struct collector collector_to_reorder(enum backend backend, struct reordering reordering)
{
    struct collector collector = collector_for(backend, DEFAULT_TRACE, false, reordering);
    /* Streams that share one of the GPU's queues would be held back together. */
    if (!getenv(QUEUES))
        APPEND(collector.environment, QUEUES "=32");
    return collector;
}

const char *collector_finish(const struct collector *collector, struct recording *recording)
{
    parts_finish(collector->parts);
    return parts_recording(collector->parts, recording);
}

static bool copy_hidden(const char *from, const char *to, struct key key)
{
    FILE *in = fopen(from, "r"), *out = in ? fopen(to, "w") : NULL;
    const bool copied = out && recording_hide(in, out, key);
    if (in)
        fclose(in);
    return out && fclose(out) == 0 && copied;
}

const char *collector_save(const struct collector *collector, const char *path,
                           const struct key *key)
{
    const char *plain = text_of("%s.recording", collector->folder);
    const char *source = key ? text_of("%s.hidden", plain) : plain;
    FILE *out = fopen(plain, "w");
    const char *fault = out ? parts_write(collector->parts, out) : NULL;
    if (!out || fclose(out) || (!fault && key && !copy_hidden(plain, source, *key)))
        fault = strerror(errno);
    if (fault)
        return text_of("cannot write %s: %s, under TMPDIR", path, fault);
    size_t size;
    const char *bytes = file_map(source, &size);
    return file_write(path, bytes, size);
}
