#include "modules.h"

#include "handlers.h"
#include "patching.h"
#include "streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct hash_table architectures; /* by context */
static struct hash_table kernels;       /* traits, by module and name */

/* The first dotted number in the kernel module's banner. */
static void read_driver_version(char version[static 32])
{
    FILE *banner = fopen("/proc/driver/nvidia/version", "re");
    while (banner && !strchr(version, '.') && fscanf(banner, "%31s", version) == 1)
        continue;
    if (banner)
        fclose(banner);
}

void on_context(const Sanitizer_ResourceContextData *context)
{
    char name[128] = "GPU", driver[32] = "unknown", description[192];
    int major = 0, minor = 0;
    TRY(cuDeviceGetName(name, sizeof name, context->device));
    TRY(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                             context->device));
    TRY(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                             context->device));
    read_driver_version(driver);
    snprintf(description, sizeof description, "%s, driver %s", name, driver);
    define_device(context->context, description);
    const int sm = 10 * major + minor;
    audit_put(&architectures, KEY(context->context), (uint64_t)sm);
}

int architecture_of(CUcontext context)
{
    return (int)audit_table_get(&architectures, KEY(context));
}

static uint64_t kernel_key(CUmodule module, const char *name)
{
    return audit_hash_bytes(name, strlen(name), KEY(module));
}

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = size ? audit_resize(NULL, size) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

/* The old traits of a handle that is used again are not freed: another thread may be reading them.
 */
static void keep_traits(void *module, const char *name, struct traits traits)
{
    struct constant_use *constants =
        copy_of(traits.constants, traits.constant_count * sizeof *constants);
    for (size_t i = 0; constants && i < traits.constant_count; i++)
        constants[i].variable = copy_of(constants[i].variable, strlen(constants[i].variable) + 1);
    traits.constants = constants;
    traits.volatile_code = copy_of(traits.volatile_code, traits.volatile_words * sizeof(uint32_t));
    traits.maps = copy_of(traits.maps, traits.map_count * sizeof *traits.maps);
    const struct traits *kept = copy_of(&traits, sizeof traits);
    audit_put(&kernels, kernel_key(module, name), audit_recording() ? KEY(kept) : 0);
}

const struct traits *traits_of_kernel(CUmodule module, const char *name)
{
    /* Of a kernel whose code could not be read, assume whatever makes for fewer claims. */
    static const struct traits unknown = {.fenced = true,
                                          .polls = true,
                                          .swaps = true,
                                          .hides_signals = true,
                                          .tensor_maps = true,
                                          .unresolved_map_loads = true,
                                          .unresolved_map_stores = true};
    const struct traits *traits = table_get(&kernels, kernel_key(module, name));
    return traits ? traits : &unknown;
}

void on_module(const Sanitizer_ResourceModuleData *module)
{
    const int sm = architecture_of(module->context);
    if (is_patching())
        return;

    if (sm >= OLDEST_KNOWN_SM && sm <= NEWEST_KNOWN_SM && module->pCubin)
        read_machine_code(module->pCubin, module->cubinSize, sm, keep_traits, module->module);
    if (audit_settings.order || !audit_recording())
        return;
    add_module(module);
}
