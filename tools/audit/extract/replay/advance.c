/*
 * Takes the place of trials.c while a bundle is being made. It runs the nodes that lead up to a
 * finding, and writes the memory that they leave.
 */
#include "replay.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        stop(EXIT_ERROR, "the one argument is the file to write");
    read_memory();
    open_gpu(argv);
    run(false, saved.after);
    FILE *file = fopen(argv[1], "wb");
    if (!file || fwrite(saved.after, 1, bundle.memory_size, file) != bundle.memory_size ||
        fclose(file) != 0)
        stop(EXIT_ERROR, "cannot write %s: %s", argv[1], strerror(errno));
    return EXIT_SUCCESS;
}
