#include "salvage.h"

#include "results_reader.h"
#include "system/files.h"

#include <string.h>

/* Files that were joined with `cat` are read one by one, so that a damaged one hides no other. */
static void salvage(const char *text, struct salvaged *reading)
{
    while (*text && reading->results.count < MAX_RECORDS) {
        const char *next = strstr(text + 1, "format,bug,case,variant,");
        const char *part = next ? text_copy(text, (size_t)(next - text)) : text;
        struct results results = {0};
        if (!results_parse(part, strlen(part), &results))
            results_extend(&reading->results, results);
        text += strlen(part);
    }
}

struct salvaged results_read(const char *path)
{
    char *bytes;
    size_t size;
    struct salvaged reading = {.fault = file_try_read(path, &bytes, &size)};
    if (reading.fault)
        return reading;
    reading.fault = results_parse(bytes, size, &reading.results);
    if (reading.fault)
        salvage(bytes, &reading);
    return reading;
}
