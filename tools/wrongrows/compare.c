#include "command.h"
#include "wrongrows/reports/changes.h"
#include "wrongrows/reports/driver.h"
#include "wrongrows/results/results_reader.h"

static enum format format;
static const char *required_driver;
static bool all;

static const struct option_rule rules[] = {
    ANY_FORMAT_RULE(format),
    ALL_RULE(all),
    DRIVER_RULE(required_driver),
};

static struct {
    bool one_file;                   /* is compared with the baseline */
    const struct exporter *exporter; /* or NULL */
    struct runs baseline;
    struct digest digest;
    const char *first_fault;
    long faulty_files;
} fleet;

/* The runs of a file that have a baseline. Returns NULL, or why these are not all of the file. */
static const char *read_runs(const char *path, struct runs *runs)
{
    const struct salvaged reading = results_read(path);
    struct runs found = {0};
    const char *excess = gather_runs(reading.results, &found), *fault = reading.fault;
    if (excess)
        return fault ? fault : excess;
    for (size_t r = 0; r < found.count; r++) {
        if (baseline_for(fleet.baseline, &found.items[r]))
            APPEND(*runs, found.items[r]);
        else if (!fault)
            fault = text_of("%s was run on a GPU and %s on the CPU model, which says nothing about "
                            "hardware",
                            on_model(found.items[r].first) ? "the baseline" : "this",
                            on_model(found.items[r].first) ? "this" : "the baseline");
    }
    return fault;
}

static const struct gpu_id *whole_node(const struct fleet_node *node)
{
    struct gpu_id *id = allocate(1, sizeof *id);
    *id = (struct gpu_id){node, NO_NUMBER, ""};
    return id;
}

static void add_fault(const char *path, const char *fault)
{
    struct fleet_node *file = allocate(1, sizeof *file);
    file->name = path;
    digest_add(&fleet.digest, (struct change){NOT_COMPARED, "", fault, 0, 0}, whole_node(file));
    if (!fleet.faulty_files++)
        fleet.first_fault = text_of("%s: %s", path, fault);
}

static void compare_gpu(const struct run *run, const struct gpu_id *id, bool alone)
{
    const void *before = arena_mark();
    const struct run *old = baseline_for(fleet.baseline, run);
    struct fleet_comparison comparison = compare_runs(old, run, fleet.exporter != NULL);
    const char *mismatch = driver_mismatch(run->first->driver, required_driver);
    if (mismatch)
        APPEND(comparison.changes, ((struct change){WRONG_DRIVER, "", mismatch, 0, 0}));
    if (alone)
        add_identity_changes(&comparison.changes, old, run);
    if (fleet.exporter)
        fleet.exporter->gpu(gpu_id_name(id), run, comparison.cases, fleet.digest.gpus == 0);
    const void *compared = arena_mark();
    fleet.digest.gpus++;
    for (size_t i = 0; i < comparison.changes.count; i++)
        digest_add(&fleet.digest, comparison.changes.items[i], id);
    arena_free_between(before, compared);
}

/* The node whose first run is `first`. */
static void compare_node(struct runs runs, const struct gpu_id *ids, size_t first)
{
    const struct fleet_node *node = ids[first].node;
    struct runs own = {0};
    for (size_t r = first; r < runs.count; r++) {
        if (ids[r].node != node)
            continue;
        APPEND(own, runs.items[r]);
        compare_gpu(&runs.items[r], &ids[r], runs.count == 1 && fleet.one_file);
    }
    fleet.digest.nodes++;
    const char *lost = lost_gpus(fleet.baseline, own);
    if (lost)
        digest_add(&fleet.digest, (struct change){GPU_LOST, "", lost, 0, 0}, whole_node(node));
}

/* Only the digest outlives a file, so memory does not grow with the fleet's records. */
static void compare_file(const char *path)
{
    const void *before = arena_mark();
    struct runs runs = {0};
    const char *fault = read_runs(path, &runs);
    const void *loaded = arena_mark();
    const struct gpu_id *ids = gpu_ids_of(runs, path);
    for (size_t r = 0; r < runs.count; r++) {
        size_t first = 0;
        while (ids[first].node != ids[r].node)
            first++;
        if (first == r)
            compare_node(runs, ids, r);
    }
    if (fault)
        add_fault(path, fault);
    arena_free_between(before, loaded);
}

static struct runs load_baseline(const char *path)
{
    const struct runs runs = runs_of(results_load(path));
    for (size_t r = 0; r < runs.count; r++)
        if (baseline_for(runs, &runs.items[r]) != &runs.items[r])
            die("%s holds more than one run on the same device; a baseline must hold one", path);
    return runs;
}

static int compare(struct arguments arguments)
{
    const struct strings paths = arguments.own;
    fleet.one_file = paths.count == 2;
    fleet.exporter = exporter_for(format);
    fleet.baseline = load_baseline(paths.items[0]);
    if (fleet.exporter)
        fleet.exporter->begin("compare");
    for (size_t i = 1; i < paths.count; i++)
        compare_file(paths.items[i]);

    const int status = fleet.digest.worse.count ? EXIT_WRONG : EXIT_CLEAN;
    struct page page = page_for(format);
    if (fleet.exporter)
        fleet.exporter->end(fleet.digest.problems, fleet.faulty_files ? EXIT_ERROR : status);
    if (fleet.digest.gpus || paths.count > 2)
        digest_print(&page, &fleet.digest, paths.items[0], all);
    if (fleet.faulty_files > 1)
        die("%ld files were not compared; the first is %s", fleet.faulty_files, fleet.first_fault);
    if (fleet.faulty_files)
        die("cannot compare %s", fleet.first_fault);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "OLD NEW...",
    .summary = "what changed since a saved run",
    .min_arguments = 2,
    .max_arguments = ANY_NUMBER,
    .help = "Compares each GPU in the new files with the old file. It says each change once,\n"
            "worst first, with the nodes that have it. Exits with 1 if a fix now fails or fails\n"
            "more often, a platform fault has appeared, or evidence was lost. A new file that is\n"
            "missing or damaged gives 2, and the others are still compared.\n"
            "\n"
            "  wrongrows compare old-driver.csv new-driver.csv\n"
            "  wrongrows compare baseline.csv nodes/*.csv --require-driver 580.178.04\n"
            "  wrongrows compare baseline.csv nodes/*.csv --format junit >fleet.xml\n",
    .rules = RULES(rules),
    .run = compare,
};
