/* Building a user's own program, for the CPU model or with nvcc. */
#ifndef WRONGROWS_BUILD_H
#define WRONGROWS_BUILD_H

#include "base/text.h"

#define COMPILED_ENDINGS ".cu .c .cc .cpp .cxx"

/* What -D and -I gave. */
struct compiler_options {
    struct strings defines, include_folders;
};

struct recipe {
    struct strings sources;    /* .cu, .c or C++ files */
    struct strings flags;      /* for the compiler, such as -DFIXED */
    struct strings link_flags; /* for the model alone: more objects, and options for the linker */
    const char *libraries;     /* for the linker, such as "-lz -lm"; or NULL */
    const char *program;       /* the path to write */
};

enum build_status { BUILD_DONE, BUILD_FAILED, BUILD_LACKS_CUDA /* which the model lacks */ };

struct build {
    enum build_status status;
    const char *messages; /* the compiler's, which have not been printed */
};

/* The program that compiles for the CPU model: the first word of CXX, or else c++. */
const char *model_compiler(void);

/* Dies, and says what to install, if the machine has no such program. */
void require_cxx_compiler(void);

struct build build_for_model(struct recipe recipe);

/* Unless the build has failed already, runs these commands side by side, and adds what they say. */
void build_further(struct build *build, const struct strings *commands, size_t count);

/* The words of a variable such as CXXFLAGS, which may be NULL. */
struct strings flags_in(const char *text);

/* The nvcc that make would take: NVCC, CUDA_HOME's, PATH's or /usr/local/cuda's; or NULL. */
const char *find_nvcc(void);

/*
 * Builds the sources with the options' -D and -I, and LDLIBS from the environment, into a temporary
 * folder: with `nvcc` for this machine's GPU, or for the model if that is NULL. Prints what the
 * compiler says, and returns the program's path or dies.
 */
const char *build_or_die(struct strings sources, struct compiler_options options, const char *nvcc);

/* The changes to the environment that give a program on the model that schedule, if not NULL. */
struct strings schedule_environment(const char *schedule, long seed);

/* Whether the machine has an NVIDIA driver's device file. It does not start CUDA. */
bool gpu_is_present(void);

/* The sentence that says why the model was used, or "". */
const char *fallback_notice(const char *no_gpu);

#endif
