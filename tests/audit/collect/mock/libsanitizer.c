/* A Sanitizer API of the build's own release, or of one that has MORE_CALLBACKS. */
#include "mock.h"

#include <stdio.h>

#ifndef MORE_CALLBACKS
#define MORE_CALLBACKS 0
#endif

static Sanitizer_CallbackFunc subscribed;
static bool is_enabled[SANITIZER_CB_DOMAIN_SIZE];

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle *subscriber,
                                   Sanitizer_CallbackFunc callback, void *userdata)
{
    *subscriber = userdata;
    subscribed = callback;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableDomain(uint32_t enable, Sanitizer_SubscriberHandle subscriber,
                                      Sanitizer_CallbackDomain domain)
{
    (void)subscriber;
    is_enabled[domain] = enable;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetCallbackState(uint32_t *enable, Sanitizer_SubscriberHandle subscriber,
                                          Sanitizer_CallbackDomain domain,
                                          Sanitizer_CallbackId cbid)
{
    static const uint32_t sizes[SANITIZER_CB_DOMAIN_SIZE] = {
        [SANITIZER_CB_DOMAIN_DRIVER_API] = SANITIZER_CBID_DRIVER_API_SIZE + MORE_CALLBACKS,
        [SANITIZER_CB_DOMAIN_RUNTIME_API] = SANITIZER_CBID_RUNTIME_API_SIZE,
        [SANITIZER_CB_DOMAIN_RESOURCE] = SANITIZER_CBID_RESOURCE_SIZE,
        [SANITIZER_CB_DOMAIN_SYNCHRONIZE] = SANITIZER_CBID_SYNCHRONIZE_SIZE,
        [SANITIZER_CB_DOMAIN_LAUNCH] = SANITIZER_CBID_LAUNCH_SIZE,
        [SANITIZER_CB_DOMAIN_MEMCPY] = SANITIZER_CBID_MEMCPY_SIZE,
        [SANITIZER_CB_DOMAIN_MEMSET] = SANITIZER_CBID_MEMSET_SIZE,
        [SANITIZER_CB_DOMAIN_GRAPHS] = SANITIZER_CBID_GRAPHS_SIZE,
        [SANITIZER_CB_DOMAIN_EVENTS] = SANITIZER_CBID_EVENTS_SIZE};
    (void)subscriber;
    *enable = is_enabled[domain];
    return cbid < sizes[domain] ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerGetStreamHandle(CUcontext ctx, CUstream stream,
                                         Sanitizer_StreamHandle *hStream)
{
    (void)ctx;
    *hStream = (Sanitizer_StreamHandle)stream;
    return SANITIZER_SUCCESS;
}

/* A module is the address of its letter. */

SanitizerResult sanitizerPatchModule(CUmodule module)
{
    printf("+%c ", *(const char *)module);
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerUnpatchModule(CUmodule module)
{
    printf("-%c ", *(const char *)module);
    return SANITIZER_SUCCESS;
}

void mock_report(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data)
{
    if (is_enabled[domain])
        subscribed(NULL, domain, id, data);
}
