/* What the model's compiler says of a file that it cannot build, and how it reads odd ones. */
#include "cmocka_prelude.h"
#include "shell.h"

#include <stdio.h>
#include <string.h>

enum { LACKING = 3 };

static struct ran compile(const char *compiler, const char *code)
{
    scratch_write("my file.cu", code);
    return shell("toolkit=$(cd \"$BUILD/toolkit\" && pwd); cd \"$SCRATCH\"\n"
                 "CXX=%s \"$toolkit/compile\" my.o 'my file.cu' -MMD",
                 compiler);
}

static void expect_lacks(const char *compiler, const char *code, const char *what)
{
    const struct ran ran = compile(compiler, code);
    char line[200];

    snprintf(line, sizeof line, "my file.cu:2: the CPU model has no %s\n", what);
    assert_status(ran, LACKING);
    assert_string_equal(ran.err, line);
}

static void what_is_lacking_gets_one_line(void **state)
{
    static const char *const cases[][2] = {
        {"__device__ void f(int x) {\nasm volatile(\"mov.u32 %0, %%smid;\" : \"=r\"(x)); }",
         "inline PTX"},
        {"\n__global__ void __cluster_dims__(2, 1, 1) k() {}", "clusters"},
        {"__global__ void k() {\nk<<<1, 1>>>(); }", "launches from inside a kernel"},
        {"__global__ void k(int **p) {\n*p = new int; }", "malloc or new inside a kernel"},
        {"\n#include <thrust/device_vector.h>", "thrust/device_vector.h"},
        {"\n#include <cublas_v2.h>", "cublas_v2.h"},
        {"#include <cuda.h>\nint main() { cuInit(0); }", "cuInit"},
        {"\nint mask = cudaDeviceMask;", "cudaDeviceMask"},
        {"\n__global__ void k(float *p) { *p = normf(3, p); }", "normf"},
        {"\n__global__ void k(bool *p) { __vibmax_s32(1, 2, p); }", "__vibmax_s32"},
        {"\ncudaTextureObject_t texture;", "cudaTextureObject_t"},
        {"\n__global__ void k(int &) {}", "kernel parameters that are references"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_lacks("c++", cases[i][0], cases[i][1]);
}

static void clang_says_the_same(void **state)
{
    (void)state;
    if (shell("command -v clang++").status != 0)
        skip();
    expect_lacks("clang++", "\n#include <curand_kernel.h>", "curand_kernel.h");
    expect_lacks("clang++", "int main() {\ncudaDeviceEnablePeerAccess(1, 0); }",
                 "cudaDeviceEnablePeerAccess");
}

static void a_mistake_is_an_error_at_its_own_line(void **state)
{
    (void)state;
    scratch_write("helper.cuh",
                  "\n\n__global__ void helper() { __shared__ int a; a = nothing; }\n");

    const struct ran ran = compile("c++", "#include \"helper.cuh\"\n"
                                          "int main() {\n"
                                          "    helper\n"
                                          "        <<<1,\n"
                                          "           1>>>();\n"
                                          "    cudaDeviceSynchronise();\n"
                                          "}\n");

    assert_status(ran, 1);
    assert_contains(ran.err, "helper.cuh:3:");
    assert_contains(ran.err, "my file.cu:6:");
    assert_lacks(ran.err, "the CPU model has no");
    assert_status(compile("c++", "#include \"cuda_helpers.h\"\n"), 1);
}

static void a_windows_file_builds_and_names_its_headers(void **state)
{
    (void)state;
    scratch_write("kernel.h", "\xef\xbb\xbf#define RUN(k) \\\r\n k<<<1, 2>>>()\r\n"
                              "__global__ void k() { printf(\"%d\", threadIdx.x); }\r\n");
    assert_status(compile("c++", "\xef\xbb\xbf#include \"kernel.h\"\r\n"
                                 "#if 0\r\n__device__ void f() { asm(\"exit;\"); }\r\n#endif\r\n"
                                 "int main() { RUN(k); cudaDeviceSynchronize(); }"),
                  0);
    assert_string_equal(shell("\"$BUILD/toolkit/compile\" --link \"$SCRATCH/my\" \"$SCRATCH/my.o\" "
                              "&& \"$SCRATCH/my\"")
                            .out,
                        "01");
    assert_contains(shell("cat \"$SCRATCH/my.d\"").out, "my.o: my\\ file.cu");
    assert_contains(shell("cat \"$SCRATCH/my.d\"").out, " kernel.h");
}

static void what_the_samples_helpers_use_is_there(void **state)
{
    (void)state;
    assert_status(compile("c++", "#if defined __DRIVER_TYPES_H__ && defined __CUDA_RUNTIME_H__\n"
                                 "int check(cudaExtent, cudaPos, cudaPitchedPtr);\n"
                                 "#endif\n"
                                 "int x = check(make_cudaExtent(1, 2, 3), make_cudaPos(0, 0, 0),\n"
                                 "              make_cudaPitchedPtr(0, 8, 1, 2));\n"),
                  0);
}

/* With nvcc, <math.h> is always read, and in C++17 it brings these. */
static void what_nvcc_includes_of_std_needs_no_header(void **state)
{
    (void)state;
    assert_status(
        compile(
            "c++",
            "double least = std::min(std::beta(1., 2.), std::numeric_limits<double>::max());\n"),
        0);
}

static void a_plain_compiler_is_enough_without_chevrons(void **state)
{
    (void)state;
    scratch_write("plain.cu", "#include <cuda_runtime.h>\n"
                              "__device__ int count;\n"
                              "__global__ void k(int *) {\n"
                              "    atomicAdd(&count, 1); __syncthreads(); printf(\"%d \", count);\n"
                              "}\n"
                              "int main() {\n"
                              "    cudaLaunchConfig_t c = {1, 2}; int pageable;\n"
                              "    cudaLaunchKernelEx(&c, k, nullptr); cudaDeviceSynchronize();\n"
                              "    puts(cudaGetErrorName(cudaLaunchKernelEx(&c, k, &pageable)));\n"
                              "}\n");

    const struct ran ran = shell(
        "c++ -x c++ -std=c++17 -O2 -Icommon/model -c \"$SCRATCH/plain.cu\" -o \"$SCRATCH/o\" && "
        "c++ \"$SCRATCH/o\" \"$BUILD/toolkit/libmodel.a\" -o \"$SCRATCH/plain\" && "
        "\"$SCRATCH/plain\"");

    assert_status(ran, 0);
    assert_string_equal(ran.out, "2 2 cudaErrorIllegalAddress\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_lacking_gets_one_line),
        cmocka_unit_test(clang_says_the_same),
        cmocka_unit_test(a_mistake_is_an_error_at_its_own_line),
        cmocka_unit_test(a_windows_file_builds_and_names_its_headers),
        cmocka_unit_test(what_the_samples_helpers_use_is_there),
        cmocka_unit_test(what_nvcc_includes_of_std_needs_no_header),
        cmocka_unit_test(a_plain_compiler_is_enough_without_chevrons),
    };

    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
