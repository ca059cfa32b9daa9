#include "torch_version.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

bool read_torch_version(const char *library, char version[static TORCH_VERSION_SIZE])
{
    const char *slash = strrchr(library, '/');
    char path[PATH_MAX], line[256];
    if (!slash)
        return false;
    snprintf(path, sizeof path, "%.*s/../version.py", (int)(slash - library), library);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = sscanf(line, "__version__%*[^'\"]%*c%63[0-9A-Za-z.+_-]", version) == 1;
    fclose(file);
    return found;
}
