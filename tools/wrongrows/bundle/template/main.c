/* The main() of a bundle that includes a bug's sources: it runs the trials, and prints a table. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wrongrows.h"

/* The bug's descriptor leaves out the members that it does not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* repro.cu defines this. */
void apply_bundle_settings(void);

static bool any_wrong;

void stop(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(status == EXIT_SKIPPED ? "skipped: " : "error: ", stdout);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(status == EXIT_SKIPPED && any_wrong ? EXIT_WRONG_ROWS : status);
}

static void print_heading(void)
{
    struct cudaDeviceProp gpu;
    if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess)
        stop(EXIT_SKIPPED, "no usable GPU: %s", cudaGetErrorString(cudaGetLastError()));
    char driver[32] = "unknown";
    FILE *banner = fopen("/proc/driver/nvidia/version", "r");
    while (banner && !strchr(driver, '.') && fscanf(banner, "%31s", driver) == 1)
        continue;
    printf("%s (SM%d%d), driver %s, CUDA %d.%d\n", gpu.name, gpu.major, gpu.minor, driver,
           CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    puts("Case                       Wrong: direct   replays  valid + padding  First trial: rows");
}

/* What follows the name of a case, if its result depends on when the kernels are compiled. */
static const char *case_suffix(void)
{
    if (!bug.jit)
        return "";
    const char *forced = getenv("CUDA_FORCE_PTX_JIT");
    return forced && strcmp(forced, "1") == 0 ? ", compile_forward" : ", aot_forward";
}

static void print_case(const char *name, const struct tally *tally)
{
    const int width = printf("%s%s", name, case_suffix());
    printf("%*s %ld/%ld %6ld/%-2ld %6ld + %-7ld", width < 36 ? 36 - width : 0, "",
           tally->wrong_trials[0], tally->trials[0], tally->wrong_trials[1], tally->trials[1],
           tally->wrong_rows, tally->wrong_padding_rows);
    printf(tally->first_wrong_trial ? "  %ld:" : "  none", tally->first_wrong_trial);
    for (int row = 0, shown = 0; row < MAX_ROWS; row++)
        if (tally->first_wrong_rows[row] && shown++ <= 32)
            printf(shown <= 32 ? " %d" : " ...", row);
    putchar('\n');
    if (strcmp(describe_check(tally), "exact") != 0)
        printf("  The check is %s.\n", describe_check(tally));
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const long replays = argc > 1 ? strtol(argv[1], &end, 10) : 30;
    if (argc > 2 || (end && (*end || end == argv[1])) || replays < 0 || replays > 100000000)
        stop(EXIT_ERROR, "the one argument is the number of replays, from 0 to 100000000");
    apply_bundle_settings();
#ifdef FIXED
    puts("Built with -DFIXED");
#endif
    print_heading();
    for (int i = 0; i < MAX_CASES && bug.cases[i]; i++) {
        static struct trial trial;
        struct state *s = (struct state *)trial_memory(bug.state_size);
        start_case(s, &trial, i);
        while (trial.number < 3 + replays) {
            start_trial(s, &trial, trial.number >= 3);
            step(s, &trial);
            finish_trial(&trial);
        }
        print_case(bug.cases[i], &trial.tally);
        any_wrong |= trial.tally.first_wrong_trial != 0;
    }
    return any_wrong ? EXIT_WRONG_ROWS : EXIT_SUCCESS;
}
