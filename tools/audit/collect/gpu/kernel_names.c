#include "kernel_names.h"

#include "call.h"
#include "line_table.h"

#include <string.h>

/* A handle can be used again, so each module that has lines gets a number. */
static struct hash_table module_numbers;
static uint64_t module_count;

static struct hash_table definitions; /* by a module's number and a symbol */
static struct hash_table locations;   /* their texts, of which each is kept once */

static void keep_definition(void *module, const char *symbol, const char *location)
{
    const uint64_t key = audit_key_with_text(0, location);
    char *kept = table_get(&locations, key);
    if (!kept && (kept = audit_resize(NULL, strlen(location) + 1)))
        audit_put(&locations, key, KEY(memcpy(kept, location, strlen(location) + 1)));
    audit_put(&module_numbers, KEY(module), module_count);
    audit_put(&definitions, audit_key_with_text(module_count, symbol), KEY(kept));
}

void note_definitions(const Sanitizer_ResourceModuleData *module)
{
    module_count++;
    audit_put(&module_numbers, KEY(module->module), 0);
    if (module->pCubin)
        read_definitions(module->pCubin, module->cubinSize, keep_definition, module->module);
}

uint32_t name_of_kernel(CUmodule module, const char *symbol)
{
    const uint64_t number = audit_table_get(&module_numbers, KEY(module));
    const char *location =
        number ? table_get(&definitions, audit_key_with_text(number, symbol)) : NULL;
    return location ? audit_defined_text(symbol, audit_text(location)) : audit_text(symbol);
}
