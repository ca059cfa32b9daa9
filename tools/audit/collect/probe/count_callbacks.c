/*
 * Usage: count-callbacks LIBRARY. Prints how many callbacks that copy of the Sanitizer API knows.
 * A library attaches to the driver when it is asked, so the collector asks in this other process.
 */
#include "audit/collect/gpu/callback_count.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void SANITIZERAPI ignore(void *user, Sanitizer_CallbackDomain domain,
                                Sanitizer_CallbackId id, const void *data)
{
    (void)user, (void)domain, (void)id, (void)data;
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library)
        return 2;
    void *found[] = {dlsym(library, "sanitizerSubscribe"),
                     dlsym(library, "sanitizerGetCallbackState")};
    __typeof__(sanitizerSubscribe) *subscribe;
    __typeof__(sanitizerGetCallbackState) *get_state;
    memcpy(&subscribe, &found[0], sizeof subscribe);
    memcpy(&get_state, &found[1], sizeof get_state);
    Sanitizer_SubscriberHandle subscriber;
    if (!subscribe || !get_state || subscribe(&subscriber, ignore, NULL) != SANITIZER_SUCCESS)
        return 2;
    printf("%u\n", count_callbacks(get_state, subscriber));
    return fflush(stdout) == 0 ? 0 : 2;
}
