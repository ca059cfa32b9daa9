/* Kernels' names and source locations, as the report shows them. */
#include "cmocka_prelude.h"

#include <string.h>
#include <unistd.h>

#include "audit/recording/names.h"
#include "recordings.h"

/* Those in at::native are PyTorch 2.11's. */
static const struct {
    const char *symbol, *name;
} kernels[] = {
    {"_Z6attendPjPKji", "attend"},
    {"_ZN12_GLOBAL__N_15scaleIfLi4EEEvPT_", "scale<float, 4>"},
    {"_Z4scanIfSt4plusIfEEvPT_T0_", "scan<float, plus<float>>"},
    {"_Z8for_eachIZ4mainEUliE_EvT_", "for_each<main>"},
    {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
    {"f", "f"},
    {"_Z", "_Z"},
    {"_Z99short", "_Z99short"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_"
     "addIfEESt5arrayIPcLm3EEEEviT0_T1_",
     "vectorized_elementwise_kernel<add>"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi4EZZZNS0_15neg_kernel_cudaERNS_"
     "18TensorIteratorBaseEENKUlvE0_clEvENKUlvE5_clEvEUlfE_St5arrayIPcLm2EEEEviT0_T1_",
     "vectorized_elementwise_kernel<neg>"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13AUnaryFunctorIfffNS0_15binary_"
     "internal10MulFunctorIfEEEESt5arrayIPcLm2EEEEviT0_T1_",
     "vectorized_elementwise_kernel<Mul>"},
    {"_ZN2at6native13reduce_kernelILi256ELi2ENS0_8ReduceOpIfNS0_14func_wrapper_tIfZNS0_11sum_"
     "functorIfffEclERNS_14TensorIteratorEEUlffE_EEjfLi4ELi4EEEEEvT1_",
     "reduce_kernel<sum>"},
    {"_ZN2at6native57_GLOBAL__N__e658eeb9_24_ForeachBinaryOpScalar_cu_86b9896c25multi_tensor_apply_"
     "kernelINS1_18TensorListMetadataILi1EEENS1_"
     "21BinaryOpScalarFunctorIfLi1ELi1ELi0EEEJSt4plusIfEfEEEvT_T0_DpT1_",
     "multi_tensor_apply_kernel<plus>"},
    {"_ZN2at6native43_GLOBAL__N__b6de9c8c_10_SoftMax_cu_9f978f6319cunn_SoftMaxForwardILi4EfffNS1_"
     "22SoftMaxForwardEpilogueEEEvPT2_PKT0_i",
     "cunn_SoftMaxForward<SoftMaxForwardEpilogue>"},
};

static void names_are_short_and_tell_kernels_apart(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(kernels); i++)
        assert_string_equal(short_name(kernels[i].symbol), kernels[i].name);
    assert_string_equal(full_name(kernels[0].symbol),
                        "attend(unsigned int*, unsigned int const*, int)");
}

static void a_symbol_too_long_to_demangle_keeps_its_function(void **state)
{
    (void)state;
    const char *symbol = "_ZN7cutlass6KernelI";
    while (strlen(symbol) < 7000)
        symbol = text_of("%sLi128E", symbol);
    assert_string_equal(short_name(text_of("%sEEvv", symbol)), "Kernel");
}

static void parameters_have_their_types(void **state)
{
    (void)state;
    assert_string_equal(join(parameter_types("_Z1fIdEvT_PKfSt4pairIiiEm"), "|"),
                        "double|float const*|std::pair<int, int>|unsigned long");
    assert_int_equal(parameter_types("_Z1fv").count, 0);
    assert_int_equal(parameter_types("triton_").count, 0);
}

static void damaged_symbols_still_have_a_name(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char *symbol = text_of("%s", kernels[random_below(&seed, LENGTH(kernels))].symbol);
        const uint32_t length = (uint32_t)strlen(symbol);
        symbol[random_below(&seed, length)] = "<>(){}:, EINZv12"[random_below(&seed, 16)];
        assert_true(strlen(short_name(symbol)) > 0);
        assert_true(parameter_types(symbol).count < length);
    }
}

static void locations_under_the_current_folder_are_relative(void **state)
{
    (void)state;
    assert_int_equal(chdir("/usr"), 0);
    assert_string_equal(short_location("/usr/app/serve.py:21"), "app/serve.py:21");
    assert_string_equal(short_location("/usr2/serve.py:21"), "/usr2/serve.py:21");
    assert_int_equal(chdir("/"), 0);
    assert_string_equal(short_location("/usr/serve.py:21"), "/usr/serve.py:21");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_short_and_tell_kernels_apart),
        cmocka_unit_test(a_symbol_too_long_to_demangle_keeps_its_function),
        cmocka_unit_test(parameters_have_their_types),
        cmocka_unit_test(damaged_symbols_still_have_a_name),
        cmocka_unit_test(locations_under_the_current_folder_are_relative),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
