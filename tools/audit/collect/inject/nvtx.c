/*
 * NVTX is all in its headers, so each library that uses it has a copy. On its first call, each copy
 * loads the library that NVTX_INJECTION64_PATH names, and lets that replace its functions. The
 * numbers and structs here are the fixed interface between the two, from NVTX 2 on.
 */
#include "audit/collect/labels.h"
#include "audit/containers/hash_table.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAIN_MODULE = 5 };
enum { PUSH_EVENT = 8, PUSH_TEXT, PUSH_WIDE_TEXT, POP };
enum { PUSH_IN_DOMAIN = 4, POP_IN_DOMAIN };
enum { REGISTER_TEXT = 10, REGISTER_WIDE_TEXT, CREATE_DOMAIN, CREATE_WIDE_DOMAIN };
enum { DEFAULT_DOMAIN = 0, MAX_WIDE_NAME = 256 };

typedef void nvtx_fn(void);

struct nvtx_callbacks {
    size_t size;
    int (*get_functions)(int module, nvtx_fn ****slots, unsigned *count);
};

struct nvtx_event {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    enum { NO_MESSAGE, TEXT_MESSAGE, WIDE_MESSAGE, REGISTERED_MESSAGE } message_type;
    const void *message;
};

/* The program's locale may not have the characters, so only ASCII is kept. */
static const char *narrowed(const wchar_t *wide, char text[static MAX_WIDE_NAME])
{
    size_t length = 0;
    for (; wide && wide[length] && length + 1 < MAX_WIDE_NAME; length++)
        text[length] = (char)((uint32_t)wide[length] < 0x80 ? wide[length] : L'?');
    text[length] = '\0';
    return text;
}

static int push_in_domain(uintptr_t domain, const struct nvtx_event *event)
{
    char text[MAX_WIDE_NAME];
    if (!event || !event->message_type || event->message_type > REGISTERED_MESSAGE ||
        !event->message)
        return audit_push_range(domain, "");
    return audit_push_range(domain, event->message_type == WIDE_MESSAGE
                                        ? narrowed(event->message, text)
                                        : event->message);
}

static int push_event(const struct nvtx_event *event)
{
    return push_in_domain(DEFAULT_DOMAIN, event);
}

static int push_text(const char *name)
{
    return audit_push_range(DEFAULT_DOMAIN, name ? name : "");
}

static int push_wide_text(const wchar_t *name)
{
    char text[MAX_WIDE_NAME];
    return push_text(narrowed(name, text));
}

static int pop(void)
{
    return audit_pop_range(DEFAULT_DOMAIN);
}

/* The handle is a copy of the text. NVTX has no call that gives one up. */
static char *register_text(uintptr_t domain, const char *text)
{
    (void)domain;
    return text ? strdup(text) : NULL;
}

static char *register_wide_text(uintptr_t domain, const wchar_t *wide)
{
    char text[MAX_WIDE_NAME];
    return register_text(domain, narrowed(wide, text));
}

static uintptr_t create_domain(const char *name)
{
    return name ? audit_key_with_text(0, name) | 1 : DEFAULT_DOMAIN;
}

static uintptr_t create_wide_domain(const wchar_t *name)
{
    char text[MAX_WIDE_NAME];
    return create_domain(narrowed(name, text));
}

__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_table)(uint32_t table));

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t table))
{
    static const struct {
        int module;
        unsigned slot;
        nvtx_fn *function;
    } ours[] = {
        {CORE_MODULE, PUSH_EVENT, (nvtx_fn *)push_event},
        {CORE_MODULE, PUSH_TEXT, (nvtx_fn *)push_text},
        {CORE_MODULE, PUSH_WIDE_TEXT, (nvtx_fn *)push_wide_text},
        {CORE_MODULE, POP, (nvtx_fn *)pop},
        {DOMAIN_MODULE, PUSH_IN_DOMAIN, (nvtx_fn *)push_in_domain},
        {DOMAIN_MODULE, POP_IN_DOMAIN, (nvtx_fn *)audit_pop_range},
        {DOMAIN_MODULE, REGISTER_TEXT, (nvtx_fn *)register_text},
        {DOMAIN_MODULE, REGISTER_WIDE_TEXT, (nvtx_fn *)register_wide_text},
        {DOMAIN_MODULE, CREATE_DOMAIN, (nvtx_fn *)create_domain},
        {DOMAIN_MODULE, CREATE_WIDE_DOMAIN, (nvtx_fn *)create_wide_domain},
    };
    const struct nvtx_callbacks *callbacks = get_table(CALLBACKS_TABLE);
    for (size_t i = 0; callbacks && i < sizeof ours / sizeof *ours; i++) {
        nvtx_fn ***slots;
        unsigned count;
        if (callbacks->get_functions(ours[i].module, &slots, &count) && ours[i].slot < count)
            *slots[ours[i].slot] = ours[i].function;
    }
    return 1;
}
