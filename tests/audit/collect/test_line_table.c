/* Where kernels are defined, against what nvcc writes. */
#include "cmocka_prelude.h"

#include "audit/collect/gpu/line_table.h"
#include "base/text.h"
#include "shell.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>

static char *cubin_with(const char *flags, size_t *size)
{
    if (shell("command -v \"$NVCC\"").status != 0)
        skip();
    scratch_write("ops.cuh", "__device__ int twice(int x) { return 2 * x; }\n"
                             "template <int N>\n"
                             "__global__ void scale(int *x)\n"
                             "{\n    *x = twice(*x) * N;\n}\n");
    scratch_write("my kernels.cu", "#include \"ops.cuh\"\n"
                                   "template __global__ void scale<3>(int *);\n"
                                   "#line 300\n"
                                   "extern \"C\" __global__ void count(int *x)\n"
                                   "{\n    atomicAdd(x, 1);\n}\n");
    assert_status(
        shell("cd \"$SCRATCH\" && \"$NVCC\" -cubin %s 'my kernels.cu' -o kernels.cubin", flags), 0);
    return file_read(text_of("%s/kernels.cubin", getenv("SCRATCH")), size);
}

static void add_line(void *context, const char *kernel, const char *location)
{
    const char **lines = context;
    *lines = text_of("%s%s %s\n", *lines, kernel, location);
}

static const char *definitions_with(const char *flags)
{
    size_t size;
    const char *cubin = cubin_with(flags, &size), *lines = "";
    read_definitions(cubin, size, add_line, &lines);
    return lines;
}

static void each_kernel_has_the_line_of_its_name(void **state)
{
    (void)state;
    static const char *const flags[] = {"-lineinfo -arch=sm_75", "-lineinfo -arch=sm_90 -rdc=true",
                                        "-G -arch=sm_90"};
    for (size_t i = 0; i < LENGTH(flags); i++) {
        const char *lines = definitions_with(flags[i]);
        assert_contains(lines, text_of("_Z5scaleILi3EEvPi %s/ops.cuh:3\n", getenv("SCRATCH")));
        assert_contains(lines, text_of("count %s/my kernels.cu:300\n", getenv("SCRATCH")));
        assert_lacks(lines, "twice");
    }
    assert_string_equal(definitions_with("-arch=sm_90"), "");
}

static void count_bytes(void *context, const char *kernel, const char *location)
{
    *(size_t *)context += strlen(kernel) + strlen(location);
}

static void a_damaged_table_is_never_read_past_its_end(void **state)
{
    (void)state;
    size_t size, found = 0;
    const char *whole = cubin_with("-lineinfo -arch=sm_90", &size);
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char *cubin = memcpy(malloc(size), whole, size);
        for (int i = 0; i < round % 100; i++)
            cubin[(size_t)rand_r(&seed) % size] = (char)rand_r(&seed);
        read_definitions(cubin, size, count_bytes, &found);
        free(cubin);
    }
    assert_true(found > 20000); /* the damage left enough to read */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_has_the_line_of_its_name),
        cmocka_unit_test(a_damaged_table_is_never_read_past_its_end),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
