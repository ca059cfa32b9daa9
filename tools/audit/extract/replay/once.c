/*
 * Takes the place of trials.c while a bundle is being made. It runs the nodes once, "forwards" or
 * "backwards", and writes the memory that they leave to a file.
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
    run(strcmp(argv[1], "backwards") == 0 ? issue_backwards : issue_in_order, saved.after);
    FILE *file = fopen(argv[2], "wb");
    if (!file || fwrite(saved.after, 1, bundle.memory_size, file) != bundle.memory_size ||
        fclose(file) != 0)
        stop(EXIT_ERROR, "cannot write %s: %s", argv[2], strerror(errno));
    return EXIT_SUCCESS;
}
