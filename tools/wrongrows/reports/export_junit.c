#include "export.h"

#include "system/markup.h"

static void attribute(const char *name, const char *text)
{
    printf(" %s=\"", name);
    xml_write(stdout, text);
    putchar('"');
}

static void open_suite(const char *name, const size_t counts[GRADES], size_t total)
{
    fputs("  <testsuite", stdout);
    attribute("name", name);
    printf(" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", total,
           counts[GRADE_FAILURE], counts[GRADE_ERROR], counts[GRADE_SKIPPED]);
}

/* CI systems tell tests apart by class and name, and not by suite, so the class is the GPU. */
static void print_test(const char *where, const char *name, enum grade grade, const char *message,
                       const char *details)
{
    static const char *const elements[GRADES] = {NULL, "skipped", "failure", "error"};
    fputs("    <testcase", stdout);
    attribute("classname", where);
    attribute("name", name);
    putchar('>');
    if (elements[grade]) {
        printf("<%s", elements[grade]);
        attribute("message", message);
        putchar('>');
        xml_write(stdout, joined(message, "\n", details));
        printf("</%s>", elements[grade]);
    }
    fputs("<system-out>", stdout);
    xml_write(stdout, message);
    fputs("</system-out></testcase>\n", stdout);
}

static const char *explanations(struct outcome outcome)
{
    const char *text = "";
    for (int variant = 0; variant < VARIANTS; variant++)
        if (outcome.variants[variant] && *outcome.variants[variant]->explanation)
            text = joined(text, "\n", outcome.variants[variant]->explanation);
    return text;
}

static void begin(const char *command)
{
    printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wrongrows %s\">\n",
           command);
}

static void print_properties(const struct result *result)
{
    fputs("    <properties>\n", stdout);
    for (const char *const *column = machine_columns; *column; column++) {
        const char *value = column_text(result, *column);
        if (!*value)
            continue;
        printf("      <property name=\"%s\"", *column);
        attribute("value", value);
        fputs("/>\n", stdout);
    }
    fputs("    </properties>\n", stdout);
}

static void gpu(const char *name, const struct run *run, struct judgements cases, bool is_first)
{
    (void)is_first;
    size_t counts[GRADES] = {0};
    for (size_t i = 0; i < cases.count; i++)
        counts[cases.items[i].grade]++;
    open_suite(name, counts, cases.count);
    print_properties(run->first);
    for (size_t i = 0; i < cases.count; i++) {
        const struct judgement *judged = &cases.items[i];
        print_test(name, case_title(judged->like), judged->grade, judged->message,
                   explanations(judged->outcome));
    }
    fputs("  </testsuite>\n", stdout);
}

static void print_problems(struct problems problems)
{
    size_t counts[GRADES] = {0};
    for (size_t i = 0; i < problems.count; i++)
        counts[problems.items[i].grade]++;
    open_suite("problems", counts, problems.count);
    for (size_t i = 0; i < problems.count; i++) {
        const struct problem *problem = &problems.items[i];
        print_test(problem->where, problem->kind, problem->grade, problem->message, "");
    }
    fputs("  </testsuite>\n", stdout);
}

static void end(struct problems problems, int exit_code)
{
    (void)exit_code;
    if (problems.count)
        print_problems(problems);
    fputs("</testsuites>\n", stdout);
}

const struct exporter junit_exporter = {begin, gpu, end};
