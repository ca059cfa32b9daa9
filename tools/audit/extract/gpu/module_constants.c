#include "module_constants.h"

#include "audit/collect/gpu/cubin.h"
#include "audit/collect/gpu/modules.h"

#include <stdlib.h>
#include <string.h>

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
