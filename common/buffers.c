#include "buffers.h"

#include <stdlib.h>
#include <string.h>

#include "checked.h"
#include "stop.h"
#include "trial.h"
#include "watch.h"

/* There is one for each size, since the audit can watch a copy only if it fills its pages. */
static char *download_space(size_t size)
{
    static struct space {
        struct space *next;
        size_t size;
        void *bytes;
    } * spaces;
    struct space *space = spaces;
    while (space && space->size != size)
        space = space->next;
    if (space)
        return (char *)space->bytes;
    if (!(space = (struct space *)malloc(sizeof *space)))
        stop(EXIT_ERROR, "out of host memory");
    CHECK(cudaMallocHost(&space->bytes, space->size = size));
    space->next = spaces;
    spaces = space;
    return (char *)space->bytes;
}

struct rows new_rows(const char *name, int count, int columns, int element_size)
{
    struct rows rows = {name, {NULL}, NULL, count, columns, element_size};
    if (count < 1 || count > MAX_ROWS || element_size == 3 || element_size > 4 || columns < 1 ||
        element_size < 1 || row_size(rows) < MIN_ROW_SIZE)
        stop(EXIT_ERROR, "%s needs 1 to %d rows of %d bytes or more, in elements of 1, 2 or 4",
             name, MAX_ROWS, MIN_ROW_SIZE);
    if (!(rows.host = (char *)calloc(count, row_size(rows))))
        stop(EXIT_ERROR, "out of host memory for %s", name);
    CHECK(cudaMalloc((void **)&rows.data, total_size(rows)));
    poison_rows(rows);
    download_space(total_size(rows)); /* now, since pinning memory later could hide a race */
    return rows;
}

struct rows pinned(struct rows rows)
{
    free(rows.host);
    CHECK(cudaMallocHost((void **)&rows.host, total_size(rows)));
    return rows;
}

int *new_ints(int count)
{
    void *device;
    CHECK(cudaMalloc(&device, count * sizeof(int)));
    CHECK(cudaMemset(device, 0, count * sizeof(int)));
    return (int *)device;
}

void upload_ints(int *device, const int *host, int count)
{
    CHECK(cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice));
}

void fill_host(struct trial *trial, struct rows rows)
{
    if (trial->fills > UINT8_MAX)
        stop(EXIT_ERROR, "a trial can fill at most 256 buffers");
    hash_rows(rows, trial->number, trial->fills++);
    TELL_OBSERVER(filled, rows);
}

void fill_rows(struct trial *trial, struct rows rows)
{
    fill_host(trial, rows);
    CHECK(cudaMemcpy(rows.data, rows.host, total_size(rows), cudaMemcpyHostToDevice));
}

void poison_rows_with(struct rows rows, int byte)
{
    if (rows.data == rows.host)
        memset(rows.host, byte, total_size(rows));
    else
        CHECK(cudaMemset(rows.data, byte, total_size(rows)));
}

void poison_rows(struct rows rows)
{
    poison_rows_with(rows, POISON);
}

struct rows download_rows(struct rows rows, cudaStream_t stream)
{
    rows.host = download_space(total_size(rows));
    CHECK(cudaMemcpyAsync(rows.host, rows.data, total_size(rows), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return on_host(rows);
}
