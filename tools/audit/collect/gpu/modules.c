#include "modules.h"

#include "handlers.h"
#include "patching.h"
#include "streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct hash_table architectures; /* by context */
static struct hash_table cubins;        /* by module */
static struct hash_table kernels;       /* traits, by cubin and name */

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

static uint64_t kernel_key(const struct kept_cubin *cubin, const char *name)
{
    return audit_hash_bytes(name, strlen(name), audit_key_with(0, cubin->number));
}

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = size ? audit_resize(NULL, size) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

/* Traits are never freed: another thread may be reading them. */
static void keep_traits(void *cubin, const char *name, struct traits traits)
{
    struct constant_use *constants =
        copy_of(traits.constants, traits.constant_count * sizeof *constants);
    for (size_t i = 0; constants && i < traits.constant_count; i++)
        constants[i].variable = copy_of(constants[i].variable, strlen(constants[i].variable) + 1);
    traits.constants = constants;
    traits.volatile_code = copy_of(traits.volatile_code, traits.volatile_words * sizeof(uint32_t));
    traits.maps = copy_of(traits.maps, traits.map_count * sizeof *traits.maps);
    const struct traits *kept = copy_of(&traits, sizeof traits);
    audit_put(&kernels, kernel_key(cubin, name), audit_recording() ? KEY(kept) : 0);
}

const struct traits *traits_of_kernel(CUmodule module, const char *name)
{
    /* Of a kernel whose code could not be read, assume whatever makes for fewer claims. */
    static const struct traits unknown = {.fenced = true,
                                          .polls = true,
                                          .swaps = true,
                                          .atomics = ATOMICS_COMBINE | ATOMICS_REPLACE,
                                          .hides_signals = true,
                                          .tensor_maps = true,
                                          .unresolved_map_loads = true,
                                          .unresolved_map_stores = true};
    struct kept_cubin *cubin = table_get(&cubins, KEY(module));
    if (!cubin || cubin->sm < OLDEST_KNOWN_SM || cubin->sm > NEWEST_KNOWN_SM)
        return &unknown;
    const uint64_t key = kernel_key(cubin, name);
    /* A library's module has hundreds of kernels, and a program launches few. */
    if (!audit_table_get(&kernels, key)) {
        audit_put(&kernels, key, KEY(&unknown));
        read_kernel_code(cubin->bytes, cubin->size, cubin->sm, name, keep_traits, cubin);
    }
    const struct traits *traits = table_get(&kernels, key);
    return traits ? traits : &unknown;
}

const struct kept_cubin *cubin_of(CUmodule module)
{
    return table_get(&cubins, KEY(module));
}

static void keep_cubin(const Sanitizer_ResourceModuleData *module)
{
    static uint32_t count;
    struct kept_cubin *cubin =
        module->pCubin ? audit_resize(NULL, sizeof *cubin + module->cubinSize) : NULL;
    if (cubin)
        *cubin = (struct kept_cubin){memcpy(cubin + 1, module->pCubin, module->cubinSize),
                                     module->cubinSize, architecture_of(module->context), ++count};
    audit_put(&cubins, KEY(module->module), KEY(cubin));
}

void on_module(const Sanitizer_ResourceModuleData *module)
{
    if (is_patching())
        return;
    keep_cubin(module);
    if (!audit_settings.order && audit_recording())
        add_module(module);
}

/* The module's own kernels have ended, so no call is still reading its code. */
void on_module_unloaded(const Sanitizer_ResourceModuleData *module)
{
    free(table_get(&cubins, KEY(module->module)));
    audit_put(&cubins, KEY(module->module), 0);
    remove_module(module);
}
