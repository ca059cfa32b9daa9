/* `dead`: a launch touches memory that was freed, and not allocated again. */
#include "checks.h"

void check_dead(struct audit *audit, const struct memory_access *access,
                const struct mapping *mapping, bool assumed)
{
    /* A free in a stream that may come later is `unordered`. */
    if (mapping->freed_by.op &&
        !ordered_before(audit->process, mapping->freed_by, access->operation))
        return;
    const char *doubt = access->role == ROLE_MAY_TOUCH ? GUESS_DOUBT
                        : assumed        ? "this launch was skipped, and an earlier one touched it"
                        : !access->exact ? NEAR_DOUBT
                                         : NULL;
    const struct occurrence occurrence = {FINDING_DEAD, access->operation,
                                          audit->text_keys[mapping->freed_at], false};
    struct finding *finding = record_finding(audit, occurrence, doubt);
    if (!finding)
        return;
    const struct extent freed = {mapping->span.low, mapping->span.high - mapping->span.low, 1, 0};
    struct footprint footprint = {0};
    add_matching(audit, &footprint, access->operation, ROLE_BIT(access->role) | ONLY_EXACT);
    const struct shared shared =
        doubt ? extents_share(access->extent, freed, &audit->cost)
              : overlap_with_access(audit, &footprint, &(struct memory_access){.extent = freed})
                    .shared;
    footprint_free(&footprint);
    finding->bytes = doubt ? 0 : shared.bytes;
    finding->address = shared.address;
    finding_add_participant(finding, access->operation, access->role);
    if (mapping->freed_by.op)
        finding_add_participant(finding, mapping->freed_by, ROLE_FREES);
    else
        finding->participants[finding->participant_count++] =
            (struct participant){.role = ROLE_FREES,
                                 .kind = TASK_FREE,
                                 .name = "free",
                                 .location = audit->process->texts.items[mapping->freed_at]};
}
