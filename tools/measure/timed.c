/* Usage: timed COMMAND...  Prints its seconds and peak KiB, if it exits with 0 or 1 (wrong rows).
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const double start = now();
    pid_t child;
    int status;
    if (argc < 2 || posix_spawnp(&child, argv[1], &quiet, NULL, argv + 1, environ) != 0 ||
        waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) > 1) {
        fprintf(stderr, "timed: %s failed\n", argc < 2 ? "no command" : argv[1]);
        return 2;
    }
    const double seconds = now() - start;
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%.4f %ld\n", seconds, usage.ru_maxrss);
    return 0;
}
