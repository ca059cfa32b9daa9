#include "export.h"

const char *const machine_columns[] = {
    "label",    "backend",     "gpu",     "sm",      "device",   "uuid",
    "pci",      "driver",      "libcuda", "runtime", "compiler", "machine_code",
    "schedule", "environment", "commit",  "date",    NULL};

const struct exporter *exporter_for(const char *format)
{
    if (!format)
        return NULL;
    return same(format, "json") ? &json_exporter : &junit_exporter;
}

enum grade lenient_grade(enum verdict verdict)
{
    return is_evidence(verdict) ? GRADE_PASSED : GRADE_SKIPPED;
}
