/* Reading the files beside this one. */
#include "replay.h"

struct saved saved;

void stop(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(status == EXIT_SKIPPED ? "skipped: " : "error: ", stdout);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(status);
}

static void *require(void *memory)
{
    if (!memory)
        stop(EXIT_ERROR, "out of host memory");
    return memory;
}

void *allocate(size_t size)
{
    return require(calloc(size + 1, 1));
}

/* Room for one more, in a list whose capacity doubles. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : require(realloc(items, (2 * count + 1) * size));
}

size_t index_of(int number)
{
    size_t index = 0;
    while (nodes[index].number && nodes[index].number != number)
        index++;
    if (!nodes[index].number)
        stop(EXIT_ERROR, "the table has no node %d", number);
    return index;
}

size_t offset_of(CUdeviceptr address)
{
    const struct range *range = saved.ranges;
    while (address - range->address >= range->size)
        range++;
    return range->offset + (address - range->address);
}

unsigned char *read_file(const struct file *file)
{
    FILE *in = fopen(file->name, "rb");
    if (!in)
        stop(EXIT_ERROR, "cannot open %s: %s. Run this in the bundle's folder", file->name,
             strerror(errno));
    unsigned char *bytes = allocate(file->size);
    const size_t size = fread(bytes, 1, file->size + 1, in);
    fclose(in);
    if (size < file->size)
        stop(EXIT_ERROR, "%s is cut short: it has %zu of its %zu bytes", file->name, size,
             (size_t)file->size);
    if (checksum(bytes, size) != file->checksum)
        stop(EXIT_ERROR, "%s has changed since it was saved", file->name);
    return bytes;
}

static void take_record(struct record record, unsigned char *bytes)
{
    const struct range *last = saved.range_count ? &saved.ranges[saved.range_count - 1] : NULL;
    if (record.kind == ARGUMENT) {
        struct arguments *list = &saved.arguments[index_of((int)record.where)];
        list->pointers = with_room(list->pointers, list->count, sizeof *list->pointers);
        list->pointers[list->count++] = bytes;
    } else if (record.kind == RANGE) {
        const size_t offset = last ? last->offset + last->size : 0;
        saved.ranges = with_room(saved.ranges, saved.range_count, sizeof *saved.ranges);
        saved.ranges[saved.range_count++] = (struct range){record.where, record.size, offset};
    } else if (last) {
        const size_t offset = last->offset + (record.where - last->address);
        if (record.kind == BEFORE)
            memcpy(saved.before + offset, bytes, record.size);
        if (bundle.goal == SAME_BYTES)
            memcpy(saved.after + offset, bytes, record.size);
    }
}

/* The checksum vouches for the records. The arguments stay where they were read. */
void read_memory(void)
{
    static unsigned char *data;
    data = read_file(&files[0]);
    while (nodes[saved.node_count].number)
        saved.node_count++;
    saved.arguments = allocate(saved.node_count * sizeof *saved.arguments);
    saved.before = allocate(bundle.memory_size);
    saved.after = allocate(bundle.memory_size);
    for (size_t at = 0; at < files[0].size;) {
        struct record record;
        memcpy(&record, data + at, sizeof record);
        at += sizeof record;
        take_record(record, data + at);
        at += record.kind == RANGE ? 0 : record.size;
    }
}
