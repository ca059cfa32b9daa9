#include "driver.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* What follows the dotted numbers at the start of the text, or NULL if there are none. */
static const char *after_version(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    if (!digits)
        return NULL;
    return text[digits] == '.' ? after_version(text + digits + 1) : text + digits;
}

bool is_requirement(const char *text)
{
    const char *rest = after_version(text);
    return rest && (!*rest || same(rest, "+"));
}

static bool meets(const char *driver, const char *requirement)
{
    char *driver_rest, *rest;
    const unsigned long has = strtoul(driver, &driver_rest, 10);
    const unsigned long wanted = strtoul(requirement, &rest, 10);
    if (has != wanted)
        return has > wanted && strchr(rest, '+');
    return *rest != '.' || meets(driver_rest + (*driver_rest == '.'), rest + 1);
}

const char *driver_mismatch(const char *driver, const char *requirement)
{
    if (!requirement)
        return NULL;
    if (!after_version(driver))
        return text_of("the driver's version is not known, and %s is required", requirement);
    return meets(driver, requirement)
               ? NULL
               : text_of("the driver is %s, and %s is required", driver, requirement);
}
