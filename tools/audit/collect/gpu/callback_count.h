/*
 * Tells the releases of the Sanitizer API apart. All have one soname and none states its version,
 * but each knows more callbacks than the one before, and refuses the id of any that it lacks.
 */
#ifndef WRONGROWS_AUDIT_CALLBACK_COUNT_H
#define WRONGROWS_AUDIT_CALLBACK_COUNT_H

#include <sanitizer.h>

/* clang-format off */
#define COUNTED_DOMAINS(X)                                                                         \
    X(DRIVER_API) X(RUNTIME_API) X(RESOURCE) X(SYNCHRONIZE) X(LAUNCH) X(MEMCPY) X(MEMSET)          \
    X(GRAPHS) X(EVENTS)
#define PLUS_SIZE(domain) +SANITIZER_CBID_##domain##_SIZE /* NOLINT(bugprone-macro-parentheses) */
#define DOMAIN_ID(domain) SANITIZER_CB_DOMAIN_##domain,
/* clang-format on */

/* The count of the release whose headers this build has. */
enum { BUILT_CALLBACK_COUNT = 0 COUNTED_DOMAINS(PLUS_SIZE) };

/* The count of a loaded library. Like a domain's size, it includes each domain's invalid id 0. */
static inline unsigned count_callbacks(__typeof__(sanitizerGetCallbackState) *get_state,
                                       Sanitizer_SubscriberHandle subscriber)
{
    enum { MAX_ID = 1 << 14 };
    static const Sanitizer_CallbackDomain domains[] = {COUNTED_DOMAINS(DOMAIN_ID)};
    unsigned count = 0;
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++) {
        uint32_t id = 1, enabled;
        while (id < MAX_ID && get_state(&enabled, subscriber, domains[i], id) == SANITIZER_SUCCESS)
            id++;
        count += id;
    }
    return count;
}

#endif
