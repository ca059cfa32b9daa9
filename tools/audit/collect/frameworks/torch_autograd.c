#include "torch_autograd.h"

#include "loaded_library.h"

#include <string.h>
#include <sys/prctl.h>

typedef int pass_fn(void);

static bool is_autograd_thread(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strncmp(name, "pt_autograd_", strlen("pt_autograd_")) == 0;
}

static pass_fn *find_function(void)
{
    static const struct loaded_library *_Atomic torch_cpu;
    if (!is_autograd_thread() || !loaded_library("libtorch_cpu.so", &torch_cpu))
        return NULL;
    const struct elf_symbol symbol =
        elf_symbol_named(&torch_cpu->symbols, "_ZN5torch8autograd25get_current_graph_task_idEv");
    const char *code = symbol.name ? torch_cpu->base + symbol.address : NULL;
    pass_fn *function;
    memcpy(&function, &code, sizeof function);
    return function;
}

int torch_backward_pass(void)
{
    static _Thread_local struct {
        bool looked;
        pass_fn *current_pass;
    } thread;
    if (!thread.looked)
        thread.current_pass = find_function();
    thread.looked = true;
    return thread.current_pass ? thread.current_pass() : NO_BACKWARD_PASS;
}

struct python_stack torch_backward_call(void)
{
    return only_python_stack_in("_engine_run_backward");
}
