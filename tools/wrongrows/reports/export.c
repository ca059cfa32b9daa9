#include "export.h"

const char *const machine_columns[] = {
    "label",    "backend",     "gpu",     "sm",      "device",   "uuid",
    "pci",      "driver",      "libcuda", "runtime", "compiler", "machine_code",
    "schedule", "environment", "commit",  "date",    NULL};

const struct exporter *exporter_for(enum format format)
{
    if (format == FORMAT_JSON)
        return &json_exporter;
    return format == FORMAT_JUNIT ? &junit_exporter : NULL;
}

struct page page_for(enum format format)
{
    return page_on(exporter_for(format) ? stderr : stdout, format == FORMAT_MARKDOWN);
}

enum grade lenient_grade(enum verdict verdict)
{
    return is_evidence(verdict) ? GRADE_PASSED : GRADE_SKIPPED;
}
