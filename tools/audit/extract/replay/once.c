/*
 * Takes the place of trials.c while a bundle is being made. It runs the nodes once, "forwards",
 * "backwards" or "both" in turn, and writes the memory that they leave to a file.
 */
#include "replay.h"

static void issue_backwards(CUstream stream)
{
    for (size_t i = saved.node_count; i-- > 0;)
        issue(&nodes[i], stream);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        stop(EXIT_ERROR, "the arguments are a direction and a file");
    read_memory();
    open_gpu(argv);
    if (strcmp(argv[1], "backwards") != 0)
        run(issue_in_order, saved.after);
    if (strcmp(argv[1], "forwards") != 0) {
        fputs("Running backwards.\n", stderr);
        run(issue_backwards, saved.after);
    }
    FILE *file = fopen(argv[2], "wb");
    if (!file || fwrite(saved.after, 1, bundle.memory_size, file) != bundle.memory_size ||
        fclose(file) != 0)
        stop(EXIT_ERROR, "cannot write %s: %s", argv[2], strerror(errno));
    return EXIT_SUCCESS;
}
