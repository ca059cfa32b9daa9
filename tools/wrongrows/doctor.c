#include "base/exit_codes.h"
#include "command.h"
#include "system/files.h"
#include "system/page.h"
#include "wrongrows/doctor/diagnosis.h"
#include "wrongrows/doctor/remedies.h"

static const char *python;

static const struct option_rule rules[] = {
    {"python", "PROGRAM", "the Python whose PyTorch to try (the kit's own, then python3)",
     .text = &python},
};

struct chart {
    struct grid grid;
    struct strings remedies, missing;
    bool broken;
};

/* Returns whether the part works. */
static bool add_part(struct chart *chart, const char *part, struct diagnosis found)
{
    static const struct cell states[] = {[PART_WORKS] = {"ok", GOOD},
                                         [PART_ABSENT] = {"-", DOUBTFUL},
                                         [PART_BROKEN] = {"BROKEN", BAD}};
    grid_row(&chart->grid, PLAIN, part);
    grid_cell(&chart->grid, states[found.health].style, states[found.health].text);
    grid_cell(&chart->grid, PLAIN, found.detail);
    if (found.remedy)
        add_once(&chart->remedies, found.remedy);
    extend(&chart->missing, found.missing);
    chart->broken |= found.health == PART_BROKEN;
    return found.health == PART_WORKS;
}

static int doctor(struct arguments arguments)
{
    (void)arguments;
    if (python && !find_program(python))
        die("--python: there is no program named %s", python);
    struct chart chart = {.grid = grid_with("Part|State|Details")};
    const struct diagnosis gpu = diagnose_gpu();
    const bool gpu_works = add_part(&chart, "GPU", gpu);
    add_part(&chart, "driver", diagnose_driver());
    const bool collects =
        add_part(&chart, "collector", diagnose_collector(gpu.health != PART_ABSENT));
    const enum backend backend = gpu_works && collects ? BACKEND_GPU : BACKEND_MODEL;
    const char *location = NULL;
    const bool audits = add_part(&chart, "audit", prove_audit(backend, &location));
    const struct diagnosis untried =
        diagnosis(PART_ABSENT, "not tried: it needs the audit on a GPU", NULL);
    add_part(&chart, "PyTorch", audits && backend == BACKEND_GPU ? prove_pytorch(python) : untried);
    add_part(&chart, "source lines", diagnose_source_lines(location));
    add_part(&chart, "compiler", diagnose_compiler());
    add_part(&chart, "plots", diagnose_plots());
    if (chart.missing.count && system_install_command(chart.missing))
        APPEND(chart.remedies, system_install_command(chart.missing));

    struct page page = page_on(stdout, false);
    page_grid(&page, &chart.grid);
    if (chart.remedies.count)
        page_paragraph(&page, PLAIN, "To get what is missing:");
    /* Each stays on one line, so that it can be copied. */
    for (size_t i = 0; i < chart.remedies.count; i++)
        printf("  %s\n", printable(chart.remedies.items[i]));
    return chart.broken ? EXIT_WRONG_ROWS : EXIT_CLEAN;
}

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "say what works on this machine, and how to fix the rest",
    .help =
        "Looks at the GPU, the driver, the collector and the tools that some commands need.\n"
        "It audits a tiny race and its fix, on the GPU if it can, and a PyTorch tensor.\n"
        "Exits with 1 if a part is BROKEN. A part that the kit can do without is marked \"-\".\n"
        "\n"
        "  wrongrows doctor\n"
        "  wrongrows doctor --python /opt/serving/bin/python\n",
    .rules = RULES(rules),
    .run = doctor,
};
