#include "remedies.h"

#include "system/child.h"
#include "system/files.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const providable[] = {"addr2line", "c++", "gnuplot", "dot"};

static const struct manager {
    const char *program, *verb;
    bool needs_root;
    bool needs_update; /* a container's image comes with no lists of packages */
    const char *packages[LENGTH(providable)];
} managers[] = {
    {"apt-get", "install", true, true, {"binutils", "g++", "gnuplot-nox", "graphviz"}},
    {"dnf", "install", true, false, {"binutils", "gcc-c++", "gnuplot", "graphviz"}},
    {"conda",
     "install -c conda-forge",
     false,
     false,
     {"binutils", "cxx-compiler", "gnuplot", "graphviz"}},
};

const char *installing_python(void)
{
    const char *python = getenv("WRONGROWS_PYTHON");
    return python && *python ? python : NULL;
}

/* The environments that uv makes have no pip. */
const char *python_install_command(const char *python, const char *package)
{
    struct child pip = {.command = STRINGS(python, "-c", "import pip")};
    children_run(&pip, 1, 1);
    if ((pip.failure || pip.exit_code) && find_program("uv"))
        return text_of("uv pip install --python %s %s", shell_quoted(python),
                       shell_quoted(package));
    return text_of("%s -m pip install %s", shell_quoted(python), shell_quoted(package));
}

const char *system_install_command(struct strings programs)
{
    for (const struct manager *manager = managers; manager < managers + LENGTH(managers);
         manager++) {
        if (!find_program(manager->program))
            continue;
        const char *program =
            joined(manager->needs_root && geteuid() ? "sudo" : "", " ", manager->program);
        const char *command = joined(program, " ", manager->verb);
        if (manager->needs_update)
            command = text_of("%s update && %s", program, command);
        for (size_t i = 0; i < LENGTH(providable); i++)
            if (contains(programs, providable[i]))
                command = joined(command, " ", manager->packages[i]);
        return command;
    }
    return NULL;
}
