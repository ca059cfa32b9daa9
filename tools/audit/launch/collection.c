#include "collection.h"

#include "audit/recording/cipher.h"
#include "audit/recording/reader.h"
#include "audit/recording/source_lines.h"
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
    struct collector collector = {.folder = folder, .recording = text_of("%s.recording", folder)};
    APPEND(collector.environment, text_of(AUDIT_FOLDER "=%s", folder));
    APPEND(collector.environment, variable(AUDIT_LAUNCHES, trace.launches, 0));
    APPEND(collector.environment, variable(AUDIT_SKIP, trace.skip, NO_NUMBER));
    APPEND(collector.environment, variable(AUDIT_VALUES, values, false));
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
    const struct strings parts = folder_names(collector->folder);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i][0] != '.')
            resolve_locations(joined(collector->folder, "/", parts.items[i]));
    FILE *file = fopen(collector->recording, "w+");
    if (!file)
        return text_of("cannot write %s: %s", collector->recording, strerror(errno));
    const char *fault = recording_join(collector->folder, file);
    if (!fault && fseek(file, 0, SEEK_SET))
        fault = text_of("cannot read %s: %s", collector->recording, strerror(errno));
    if (!fault)
        fault = recording_parse(file, "the recording", recording);
    fclose(file);
    return fault;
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
    const char *source = key ? text_of("%s.hidden", collector->recording) : collector->recording;
    if (key && !copy_hidden(collector->recording, source, *key))
        return text_of("cannot write %s: %s, under TMPDIR", path, strerror(errno));
    size_t size = 0;
    const char *bytes = file_exists(source) ? file_map(source, &size) : NULL;
    return size ? file_write(path, bytes, size)
                : text_of("cannot write %s: there is no recording to save", path);
}
