#include "pacing.h"

#include "model/internal.h"

#include <stdlib.h>
#include <string.h>

/*
 * A few ignored queries get the CPU model to run the work, and can look like a wait to the audit.
 * Only a loop that waits for the answer goes on for this long.
 */
enum { SLOW_REFUSALS = 1000 };

bool is_paced(const char *pacing)
{
    const char *asked = getenv(PACING_VARIABLE);
    return asked && strcmp(asked, pacing) == 0;
}

__attribute__((constructor)) static void slow_down_answers(void)
{
    if (is_paced(PACING_SLOW_ANSWERS))
        model_unobserved_refusals = SLOW_REFUSALS;
}
