/* rewrite DEVICE.ii HOST.ii prints C++. It exits with 3 if the model lacks something in them. */
#include "rewrite.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *read_file(const char *path)
{
    FILE *in = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;

    if (!in || getdelim(&text, &capacity, '\0', in) < 0)
        die("cannot read %s: %s", path, strerror(errno));
    fclose(in);
    return text;
}

int main(int count, char **arguments)
{
    program_name = "rewrite";
    if (count != 3)
        die("usage: rewrite DEVICE.ii HOST.ii");

    char *device = read_file(arguments[1]), *host = read_file(arguments[2]);
    const bool possible = rewrite(merge_passes(device, host), stdout, stderr);

    free(device);
    free(host);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the output: %s", strerror(errno));
    return possible ? 0 : 3;
}
