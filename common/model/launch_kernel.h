/*
 * Launching a kernel from C++. The rewrite turns `kernel<<<shape>>>(arguments)` into
 * `(model_chevrons(shape), kernel(arguments))`, so the compiler picks the overload, deduces the
 * template arguments and converts the values. It also starts each kernel with a test: called from
 * the host, the kernel hands its parameters to model_launch_self and returns.
 */
#ifndef WRONGROWS_MODEL_LAUNCH_KERNEL_H
#define WRONGROWS_MODEL_LAUNCH_KERNEL_H

#include "kernel.h"
#include "model_stop.h"

#include <exception>
#include <type_traits>
#include <typeinfo>
#include <utility>

/* For the model's own accesses, which are no part of what a kernel does. */
#define MODEL_UNWATCHED __attribute__((no_sanitize("thread")))

template <class Indices, class... Parameters> struct model_signature;

template <size_t... Index, class... Parameters>
struct model_signature<std::index_sequence<Index...>, Parameters...> {
    static_assert((std::is_trivially_destructible_v<Parameters> && ...),
                  "the CPU model has no kernel parameters with destructors");
    static_assert(((alignof(Parameters) <= 16) && ...),
                  "the CPU model has no kernel parameters that are aligned to more than 16 bytes");
    static_assert(!(std::is_reference_v<Parameters> || ...),
                  "the CPU model has no kernel parameters that are references");

    /* NOLINTBEGIN(bugprone-sizeof-expression): a parameter may be a pointer */
    static constexpr size_t offset(size_t index)
    {
        const size_t sizes[] = {sizeof(Parameters)..., 0},
                     alignments[] = {alignof(Parameters)..., 1};
        size_t at = 0;

        for (size_t i = 0; i < index; i++)
            at = (at + sizes[i] + alignments[i + 1] - 1) / alignments[i + 1] * alignments[i + 1];
        return at;
    }

    static constexpr model_parameter parameters[] = {
        {offset(Index), sizeof(Parameters), std::is_pointer_v<Parameters>}..., {0, 0, false}};
    /* NOLINTEND(bugprone-sizeof-expression) */

    MODEL_UNWATCHED static void threads(const void *function, const void *arguments,
                                        model_cursor *cursor, uint3 *index)
    {
        const auto kernel = (void (*)(Parameters...))function;

        (void)arguments;
        while (cursor->next < cursor->end) {
            const uint3 *next = cursor->next++;

            index->x = next->x, index->y = next->y, index->z = next->z;
            kernel(*(Parameters *)((const char *)arguments +
                                   std::integral_constant<size_t, offset(Index)>::value)...);
        }
    }
};

/* What follows `name` is the content of __launch_bounds__. */
template <class... Parameters>
model_kernel model_describe(void (*kernel)(Parameters...), const char *name, int max_threads = 0,
                            int = 0, int = 0)
{
    using signature = model_signature<std::index_sequence_for<Parameters...>, Parameters...>;

    return {(const void *)kernel,
            name,
            signature::threads,
            sizeof...(Parameters),
            signature::parameters,
            max_threads,
            true,
            nullptr,
            false};
}

/* Tells an observer, while the stack still shows the launch's own line. */
extern "C" void model_chevrons_here(void);

/* The shape of a launch, from <<< until the end of its statement. */
struct model_chevrons {
    static inline model_chevrons *pending;
    model_chevrons *outer; /* an argument may call a function that launches */
    cudaLaunchConfig_t config;
    bool launched = false;

    model_chevrons(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr)
        : outer(pending), config{grid, block, shared_bytes, stream, nullptr, 0}
    {
        pending = this;
        model_chevrons_here();
    }
    model_chevrons(const model_chevrons &) = delete;
    ~model_chevrons()
    {
        pending = outer;
        if (!launched && std::uncaught_exceptions() == 0)
            model_stop(MODEL_FAULT, "<<<>>> was used on a function that is not __global__");
    }
};

template <class Kernel> bool model_add_rewritten()
{
    model_kernel kernel = Kernel::describe();

#ifdef __cpp_rtti
    kernel.local_class = typeid(Kernel).name();
#endif
    return model_add_kernel(kernel);
}

/* Being used at all makes the kernel known by its address before main() starts. */
template <class Kernel> inline const bool model_added = model_add_rewritten<Kernel>();

template <class Kernel, class... Parameters>
__attribute__((noinline, cold)) void model_launch_self(Parameters... values)
{
    void *arguments[] = {(void *)__builtin_addressof(values)..., nullptr};
    const model_kernel kernel = Kernel::describe();
    model_chevrons *const shape = model_chevrons::pending;

    if (!shape || shape->launched)
        model_stop(MODEL_FAULT, "kernel %s was called without <<<>>>", kernel.name);
    if (!model_added<Kernel>) /* a static constructor got here first */
        model_add_rewritten<Kernel>();
    shape->launched = true;
    cudaLaunchKernelExC(&shape->config, kernel.function, arguments);
}

template <class... Parameters, class... Arguments>
cudaError_t model_launch_named(const char *name, const cudaLaunchConfig_t *config,
                               void (*kernel)(Parameters...), Arguments &&...values)
{
    static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                  "the kernel takes a different number of arguments");
    model_kernel plain = model_describe(kernel, name);

    /* A kernel that went through the rewrite is known already. */
    plain.rewritten = false;
    if (kernel)
        model_add_kernel(plain);
    return [&](Parameters... converted) {
        void *arguments[] = {(void *)__builtin_addressof(converted)..., nullptr};

        return cudaLaunchKernelExC(config, plain.function, arguments);
    }(std::forward<Arguments>(values)...);
}

/* A macro, so that a kernel has a name even in a file that was not rewritten. */
#define cudaLaunchKernelEx(config, ...)                                                            \
    model_launch_named(MODEL_FIRST_NAME(__VA_ARGS__, 0), config, __VA_ARGS__)
#define MODEL_FIRST_NAME(first, ...) #first

#endif
