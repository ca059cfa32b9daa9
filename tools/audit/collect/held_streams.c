#include "held_streams.h"

#include "containers.h"
#include "locations.h"
#include "recorder.h"

static struct hash_table numbers, held;

uint32_t audit_working_stream(uint64_t id, bool is_default)
{
    static uint32_t count;
    const uint64_t key = id + 1;
    if (!audit_table_get(&numbers, key)) {
        const uint32_t number = ++count;
        audit_put(&numbers, key, number);
        if (number <= MAX_HOLDS)
            audit_line("working %u %s %u", number, is_default ? "default" : "other",
                       audit_caller());
    }
    return (uint32_t)audit_table_get(&numbers, key);
}

bool audit_is_to_be_held(uint32_t stream)
{
    return stream && (stream - 1) % MAX_HOLDS + 1 == audit_settings.hold;
}

void audit_stream_was_held(uint32_t stream)
{
    if (!audit_table_get(&held, stream))
        audit_line("held %u", stream);
    audit_put(&held, stream, true);
}
