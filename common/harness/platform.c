#include "platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "bug.h"
#include "checked.h"
#include "program_options.h"
#include "stop.h"

bool jit_forced(void)
{
    const char *value = getenv("CUDA_FORCE_PTX_JIT");
    return value && strcmp(value, "1") == 0;
}

static const char *cuda_version(int version)
{
    return text_of("%d.%d", version / 1000, version % 1000 / 10);
}

#ifdef CUDA_MODEL

#include <model_stop.h>
#include <schedule.h>

#define BACKEND BACKEND_MODEL

void choose_schedule(void)
{
    struct trial_options *trials = &options.trials;
    if (!trials->schedule)
        trials->schedule = "late";
    if (trials->seed == NO_NUMBER)
        trials->seed = 0;
    if (!model_set_schedule(trials->schedule, trials->seed))
        die("the CPU model has no schedule '%s'", trials->schedule);
}

static void report_model_stop(enum model_stop_kind kind, const char *message)
{
    stop(kind == MODEL_LIMIT ? EXIT_SKIPPED : EXIT_ERROR, "%s", message);
}

static void record_backend(struct result *result, const struct cudaDeviceProp *properties)
{
    (void)properties;
    model_on_stop = report_model_stop;
    const bool seeded = strcmp(options.trials.schedule, "random") == 0;
    result->schedule =
        seeded ? text_of("random seed=%ld", options.trials.seed) : options.trials.schedule;
    if (bug.platform_fault)
        stop(EXIT_SKIPPED, "a fault of the driver or compiler needs a GPU");
    if (bug.needs_gpu)
        stop(EXIT_SKIPPED, "the CPU model cannot show this bug: it needs a GPU");
    if (bug.jit && jit_forced())
        stop(EXIT_SKIPPED, "the CPU model has no JIT");
}

#else

#define BACKEND BACKEND_GPU

void choose_schedule(void)
{
    if (options.trials.schedule)
        die("--schedule and --seed are for the CPU model; a GPU picks its own order");
}

/* What stands for the driver's version where that cannot be read, as under WSL2. */
static const char *driver_level(void)
{
    int level;
    CHECK(cudaDriverGetVersion(&level));
    return text_of("CUDA %s", cuda_version(level));
}

/* The first dotted number in the kernel module's banner. */
static const char *driver_version(void)
{
    char line[256] = "";
    FILE *banner = fopen("/proc/driver/nvidia/version", "r");
    if (banner) {
        if (!fgets(line, sizeof line, banner))
            line[0] = '\0';
        fclose(banner);
    }
    for (const char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n"))
        if (strchr(word, '.') && word[strspn(word, "0123456789.")] == '\0')
            return text_of("%s", word);
    return driver_level();
}

/*
 * Graphs are implemented in libcuda, which under cuda-compat is newer than the kernel module. No
 * call gives its full version, but the name of the file that was mapped does.
 */
static const char *libcuda_version(void)
{
    char line[4352], version[32] = "";
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && !*version && fgets(line, sizeof line, maps)) {
        const char *name = strrchr(line, '/');
        if (name)
            sscanf(name, "/libcuda.so.%31[0-9.]", version);
    }
    if (maps)
        fclose(maps);
    /* libcuda.so.1 and libcuda.so.1.1 name an interface, and no release. */
    return strcspn(version, ".") >= 3 ? text_of("%s", version) : driver_level();
}

/* As nvidia-smi prints it. A MIG slice's has no prefix: it may be the slice's or its card's. */
static const char *uuid_text(const struct cudaDeviceProp *properties)
{
    const char *text = strstr(properties->name, " MIG ") ? "" : "GPU-";
    for (int i = 0; i < 16; i++)
        text = text_of("%s%s%02x", text, i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                       (unsigned char)properties->uuid.bytes[i]);
    return text;
}

/* The variables that are set and that serialise work, or change its timing or its code. */
static const char *timing_environment(void)
{
    static const char *const names[] = {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS",
                                        "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "CUDA_FORCE_JIT"};
    static const char *const tools[] = {"CUDA_INJECTION64_PATH",
                                        "NV_SANITIZER_INJECTION_PORT_BASE"};
    const char *found = "";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && *value && strcmp(value, "0") != 0)
            found = text_of("%s %s=%s", found, names[i], value);
    }
    /* A profiler or sanitizer is attached. Its value may be a private path. */
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (getenv(tools[i]))
            found = text_of("%s %s=set", found, tools[i]);
    return *found ? found + 1 : found;
}

static void record_backend(struct result *result, const struct cudaDeviceProp *properties)
{
    result->sm = 10L * properties->major + properties->minor;
    result->uuid = uuid_text(properties);
    result->pci = text_of("%08X:%02X:%02X.0", (unsigned)properties->pciDomainID,
                          (unsigned)properties->pciBusID, (unsigned)properties->pciDeviceID);
    result->driver = driver_version();
    result->libcuda = libcuda_version();
    result->machine_code = MACHINE_CODE;
    result->runtime = cuda_version(CUDART_VERSION);
    result->environment = timing_environment();
}

#endif

/* The number of GPUs. If it is 0, *reason says why. */
static int count_devices(const char **reason)
{
    int count = 0, driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0)
        return count;
    /* A missing driver and an old one give the same error, but only the first has version 0. */
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        *reason = "no NVIDIA driver was found";
    else if (error == cudaErrorInsufficientDriver)
        *reason = text_of("the driver supports CUDA %s, which is too old for this CUDA %s build",
                          cuda_version(driver), cuda_version(CUDART_VERSION));
    else
        *reason =
            text_of("no usable GPU: %s", cudaGetErrorString(error ? error : cudaErrorNoDevice));
    return 0;
}

int print_device_count(void)
{
    const char *reason = "";
    const int count = count_devices(&reason);
    if (count == 0) {
        fprintf(stderr, "%s\n", reason);
        return EXIT_SKIPPED;
    }
    printf("%d\n", count);
    return EXIT_SUCCESS;
}

void start_platform(struct result *result)
{
    result->backend = BACKEND;
    result->compiler = COMPILER;
    result->device = options.device;
    const char *reason = "";
    const int count = count_devices(&reason);
    if (count == 0)
        stop(EXIT_SKIPPED, "%s", reason);
    if (options.device >= count)
        stop(EXIT_ERROR, "there is no device %ld: the last is %d", options.device, count - 1);
    struct cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, (int)options.device));
    result->gpu = text_of("%s", properties.name);
    record_backend(result, &properties);
    CHECK(cudaSetDevice((int)options.device));
}
