#include "kept_cubins.h"

#include "audit/collect/gpu/cubin.h"
#include "audit/collect/gpu/modules.h"

#include <stdlib.h>
#include <string.h>

static bool keeping;
static struct hash_table cubins; /* by module */

void begin_keeping_cubins(void)
{
    keeping = true;
}

/* The old cubin of a handle that is used again is not freed: a call may be saving it. */
void keep_cubin(const Sanitizer_ResourceModuleData *module)
{
    static uint32_t count;
    if (!keeping)
        return;
    struct kept_cubin *cubin =
        module->pCubin ? audit_resize(NULL, sizeof *cubin + module->cubinSize) : NULL;
    if (cubin)
        *cubin = (struct kept_cubin){memcpy(cubin + 1, module->pCubin, module->cubinSize),
                                     module->cubinSize, architecture_of(module->context), ++count};
    audit_put(&cubins, KEY(module->module), KEY(cubin));
}

const struct kept_cubin *cubin_of(CUmodule module)
{
    return module ? table_get(&cubins, KEY(module)) : NULL;
}

/* The driver puts an address of the module's there, which is another in each process. */
static bool is_relocated(const struct cubin *cubin, struct cubin_symbol variable)
{
    struct cubin_relocation relocation;
    for (size_t i = 0; cubin_relocation_at(cubin, variable.section, i, &relocation); i++)
        if (relocation.offset - variable.offset < variable.size)
            return true;
    return false;
}

void each_constant(CUmodule module, void (*found)(struct saved_memory constant))
{
    const struct kept_cubin *kept = cubin_of(module);
    if (!kept)
        return;
    struct cubin cubin;
    struct cubin_symbol symbol;
    const bool has_constants = open_cubin(&cubin, kept->bytes, kept->size) && cubin.constants;
    for (size_t i = 0; has_constants && cubin_symbol_at(&cubin, i, &symbol); i++) {
        CUdeviceptr address;
        if (symbol.section == cubin.constants && symbol.size && !is_relocated(&cubin, symbol) &&
            TRY(cuModuleGetGlobal_v2(&address, NULL, module, symbol.name)) == 0)
            found((struct saved_memory){address, symbol.size, MEMORY_CONSTANT, kept->number,
                                        audit_text(symbol.name)});
    }
    close_cubin(&cubin);
}
