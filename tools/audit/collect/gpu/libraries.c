#include "libraries.h"

#include "audit/collect/recorder.h"
#include "sanitizer_release.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

struct library library;
Sanitizer_SubscriberHandle subscriber;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static bool find(void *from, const char *name, void *function)
{
    void *found = dlsym(from, name);
    memcpy(function, &found, sizeof found);
    if (!found)
        audit_once("lost %s is missing: the driver and the Sanitizer API must be from CUDA 12.4 "
                   "or later",
                   name);
    return found != NULL;
}

bool load_libraries(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        audit_once("lost %s", dlerror());
    void *sanitizer = driver ? open_sanitizer() : NULL;
    if (!sanitizer)
        return false;
    void *optional = dlsym(driver, "cuCtxRecordEvent");
    memcpy(&library.cuCtxRecordEvent, &optional, sizeof optional);
#define FROM_DRIVER(name) find(driver, #name, &library.name) &&
#define FROM_SANITIZER(name) find(sanitizer, #name, &library.name) &&
    return DRIVER_FUNCTIONS(FROM_DRIVER) SANITIZER_FUNCTIONS(FROM_SANITIZER) true;
}

void lock(void)
{
    pthread_mutex_lock(&mutex);
}

void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

int relock(int result)
{
    lock();
    return result;
}

bool succeeded(int result, const char *call)
{
    if (result == 0)
        return true;
    const char *reason = NULL;
    if (strncmp(call, "cu", 2) == 0)
        TRY(cuGetErrorName((CUresult)result, &reason));
    else
        TRY(sanitizerGetResultString((SanitizerResult)result, &reason));
    audit_once("lost %.*s failed with %s", (int)strcspn(call, "("), call, reason ? reason : "?");
    return false;
}
