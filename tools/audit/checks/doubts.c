/* Order that a recording cannot show, which makes a finding of several kinds only possible. */
#include "checks.h"

const char *hidden_wait(struct audit *audit, struct operation operation, uint32_t line,
                        bool copies_were_watched)
{
    const struct process *process = audit->process;
    if (process->unfollowed < line)
        return "the program orders work in a way that the audit does not follow";
    const size_t end = writes_before(audit, line);
    for (size_t i = writes_before(audit, process->submissions.items[operation.op]->line);
         i < end && spend_budget(audit, 1); i++) {
        const struct host_write *write = &audit->host_writes.items[i];
        const bool was_watched =
            copies_were_watched && task_of(process, write->operation)->kind == TASK_COPY;
        if (write->flag && !was_watched && before_or_same(audit, operation, write->operation))
            return "the host may have polled a flag that the device then wrote to pinned memory";
    }
    return NULL;
}

bool may_signal(struct audit *audit, struct operation a, struct operation b)
{
    const struct observed *of_a = judged_as(audit, a);
    const struct observed *of_b = judged_as(audit, b);
    if (of_a->fenced == of_b->fenced)
        return of_a->fenced;
    const unsigned atomic = ROLE_BIT(ROLE_UPDATES), any = READING | WRITING;
    return (of_a->atomic && operations_share(audit, a, atomic, b, any).shared.bytes) ||
           (of_b->atomic && operations_share(audit, b, atomic, a, any).shared.bytes);
}
