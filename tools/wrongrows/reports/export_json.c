#include "export.h"

#include "notes.h"
#include "system/markup.h"

enum { JSON_FORMAT = 1 };

static const char *const grades[GRADES] = {"passed", "skipped", "failure", "error"};

static void member(const char *before, const char *key, const char *text)
{
    printf("%s\"%s\": %s", before, key, json_quoted(text));
}

/* As in a results file, but a number that was not measured is null. */
static void print_columns(const struct result *result, const char *const *names)
{
    for (const char *before = ""; *names; names++, before = ", ") {
        const char *text = column_text(result, *names);
        if (column_called(*names)->numeric)
            printf("%s\"%s\": %s", before, *names, *text ? text : "null");
        else
            member(before, *names, text);
    }
}

static void print_variants(struct outcome outcome)
{
    static const char *const columns[] = {"status",
                                          "note",
                                          "direct_trials",
                                          "direct_wrong",
                                          "replay_trials",
                                          "replay_wrong",
                                          "wrong_rows",
                                          "wrong_padding_rows",
                                          "first_wrong_trial",
                                          "settings",
                                          "check",
                                          "explanation",
                                          "canary",
                                          "differential",
                                          NULL};
    for (int variant = 0; variant < VARIANTS; variant++) {
        if (!outcome.variants[variant])
            continue;
        printf(",\n     \"%s\": {", variant_names[variant]);
        print_columns(outcome.variants[variant], columns);
        putchar('}');
    }
}

static void print_case(const struct judgement *judged)
{
    member("{", "bug", judged->like->bug);
    member(", ", "case", judged->like->case_name);
    member(", ", "verdict", verdict_name(judged->verdict));
    if (judged->change) {
        member(", ", "was", verdict_name(judged->was));
        member(", ", "change", judged->change);
    }
    member(", ", "grade", grades[judged->grade]);
    member(", ", "message", judged->message);
    print_variants(judged->outcome);
    putchar('}');
}

static void begin(const char *command)
{
    printf("{\"format\": %d, \"command\": \"%s\",\n \"gpus\": [", JSON_FORMAT, command);
}

static void gpu(const char *name, const struct run *run, struct judgements cases, bool is_first)
{
    member(is_first ? "\n  {" : ",\n  {", "name", name);
    fputs(", ", stdout);
    print_columns(run->first, machine_columns);
    printf(", \"aot_ran_ptx\": %s,\n   \"cases\": [", aot_ran_ptx(run) ? "true" : "false");
    for (size_t i = 0; i < cases.count; i++) {
        fputs(i ? ",\n    " : "\n    ", stdout);
        print_case(&cases.items[i]);
    }
    fputs("]}", stdout);
}

static void end(struct problems problems, int exit_code)
{
    fputs("],\n \"problems\": [", stdout);
    for (size_t i = 0; i < problems.count; i++) {
        member(i ? ",\n  {" : "\n  {", "kind", problems.items[i].kind);
        member(", ", "where", problems.items[i].where);
        member(", ", "grade", grades[problems.items[i].grade]);
        member(", ", "message", problems.items[i].message);
        putchar('}');
    }
    printf("],\n \"exit_code\": %d}\n", exit_code);
}

const struct exporter json_exporter = {begin, gpu, end};
