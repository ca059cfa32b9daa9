#include "looks.h"

#include "containers.h"
#include "recorder.h"

enum { FREE_LAUNCHES = 2000, FREE_MIB = 256 };

static uint64_t launches_spent, bytes_spent;
static uint64_t graphs_met;

bool audit_look_at_graph(uint64_t earlier)
{
    graphs_met += earlier == audit_settings.skip;
    return earlier >= audit_settings.skip &&
           earlier - audit_settings.skip < audit_settings.launches;
}

bool audit_look_at_kernel(uint64_t kernel, uint32_t location, uint64_t stream, bool capturing)
{
    static struct audit_table looks;
    const uint64_t site[] = {kernel, location, stream, graphs_met};
    const uint64_t key = audit_hash(site, sizeof site, 0), earlier = audit_get(&looks, key);
    const bool allowed = launches_spent < FREE_LAUNCHES && bytes_spent < (uint64_t)FREE_MIB << 20;
    if (!allowed && !capturing && earlier >= audit_settings.launches)
        return false;
    audit_put(&looks, key, earlier + 1);
    launches_spent++;
    return true;
}

void audit_spend(uint64_t bytes)
{
    bytes_spent += bytes;
}
