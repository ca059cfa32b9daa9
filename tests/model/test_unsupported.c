/* What the model refuses at compile time, and that plain C needs nothing but its .c files. */
#include "cmocka_prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each script builds $CODE. It is passed in the environment, so that it needs no quoting. */
static const char compile_kernel[] =
    "exec 2>&1; printf '#include <cuda_runtime.h>\\n__global__ void k(int *p) { %s }' \"$CODE\" |"
    " ${CXX:-c++} -x c++ -std=c++17 -fsyntax-only -Icommon/model -";
static const char run_c_program[] =
    "exec 2>&1; program=$(mktemp) || exit; trap 'rm -f \"$program\"' EXIT; printf %s \"$CODE\" |"
    " ${CC:-cc} -std=c11 -Icommon/model common/model/*.c -x c - -lm -o \"$program\" && "
    "\"$program\"";

static char output[1 << 16];

static int run(const char *script, const char *code)
{
    assert_int_equal(setenv("CODE", code, 1), 0);

    FILE *shell = popen(script, "r");

    assert_non_null(shell);
    output[fread(output, 1, sizeof output - 1, shell)] = '\0';
    return pclose(shell);
}

static void expect_success(const char *script, const char *code)
{
    if (run(script, code) != 0)
        fail_msg("%s\nfailed:\n%s", code, output);
}

static void an_ordinary_kernel_compiles(void **state)
{
    (void)state;
    expect_success(compile_kernel, "p[threadIdx.x] = atomicAdd(p, min(1, blockDim.x));");
}

static void shared_memory_needs_the_rewrite(void **state)
{
    (void)state;
    assert_int_not_equal(run(compile_kernel, "__shared__ int tile[4];"), 0);
    assert_non_null(strstr(output, "shared memory needs `wrongrows model`"));
}

static void plain_c_links_and_gets_the_late_schedule(void **state)
{
    (void)state;
    expect_success(run_c_program,
                   "#include <cuda_runtime.h>\n"
                   "int main(void) {\n"
                   "    void *device; char host = 0;\n"
                   "    return cudaMalloc(&device, 1) || cudaMemset(device, 7, 1) ||\n"
                   "        cudaStreamQuery(0) != cudaErrorNotReady ||\n"
                   "        cudaMemcpy(&host, device, 1, cudaMemcpyDefault) ||\n"
                   "        host != 7;\n"
                   "}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_kernel_compiles),
        cmocka_unit_test(shared_memory_needs_the_rewrite),
        cmocka_unit_test(plain_c_links_and_gets_the_late_schedule),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
