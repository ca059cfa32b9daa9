/* Whether the audit finds here what it should. */
#include "audit/launch/collection.h"
#include "audit/report/report.h"
#include "base/exit_codes.h"
#include "diagnosis.h"
#include "remedies.h"
#include "system/build.h"
#include "system/child.h"
#include "system/files.h"
#include "system/temporary.h"

#include <string.h>

/* Importing PyTorch from a network's disk can take minutes. */
enum { PATIENCE_SECONDS = 300 };

struct proof {
    struct child child;
    struct recording *recording;
    const char *fault; /* why it has no whole recording, or NULL */
};

/* The first note of that kind that has those words, or NULL. */
static const char *note_with(const struct recording *recording, enum note_kind kind,
                             const char *words)
{
    for (size_t i = 0; i < recording->notes.count; i++) {
        const struct note *note = recording->notes.items[i];
        if (note->kind == kind && strstr(note->text, words))
            return note->text;
    }
    return NULL;
}

static struct proof run_audited(enum backend backend, struct strings command)
{
    const struct collector collector = collector_to_audit(backend, DEFAULT_TRACE, false);
    struct proof proof = {.child = {.command = command,
                                    .environment = schedule_environment(AUDIT_SCHEDULE, NO_NUMBER),
                                    .total_seconds = PATIENCE_SECONDS},
                          .recording = allocate(1, sizeof *proof.recording)};
    extend(&proof.child.environment, collector.environment);
    children_run(&proof.child, 1, 1);
    if (proof.child.failure || proof.child.exit_code)
        proof.fault = text_of("%s %s", command.items[0], child_ending(&proof.child));
    else
        proof.fault = collector_finish(&collector, proof.recording);
    if (!proof.fault)
        proof.fault = note_with(proof.recording, NOTE_LOST, "");
    if (!proof.fault && !proof.recording->processes.count)
        proof.fault = "the driver did not load the collector";
    return proof;
}

/* ---- A race, and its fix */

/* Returns NULL, or why the audit gave no verdict. */
static const char *audit_tiny_race(enum backend backend, const char *mode, struct report *report)
{
    const char *program = home_path(joined(backend_names[backend], "/", "tiny-race"));
    const struct proof proof = run_audited(backend, STRINGS(program, mode));
    if (proof.fault)
        return proof.fault;
    *report = report_of(proof.recording, NULL, (struct ignores){0});
    if (report->analysis.coverage.launches_traced)
        return NULL;
    const char *unseen = note_with(proof.recording, NOTE_UNSEEN, "");
    return joined("the graph's launch was not traced", "; unseen: ", unseen ? unseen : "");
}

struct diagnosis prove_audit(enum backend backend, const char **location)
{
    const char *where = backend == BACKEND_GPU ? "on the GPU" : "on the CPU model";
    struct report racy = {0}, ordered = {0};
    const char *fault = audit_tiny_race(backend, "racy", &racy);
    if (!fault && !(racy.errors && racy.findings.items[0].finding.kind == FINDING_UNORDERED))
        fault = "it missed a tiny race";
    if (!fault) {
        *location = racy.findings.items[0].finding.participants[0].location;
        fault = audit_tiny_race(backend, "ordered", &ordered);
    }
    if (!fault && ordered.findings.count)
        fault = "it reported a correct program";
    if (fault)
        return diagnosis(PART_BROKEN, text_of("%s, %s", where, fault), NULL);
    return diagnosis(PART_WORKS, text_of("found a tiny race %s, and nothing in its fix", where),
                     NULL);
}

struct diagnosis diagnose_source_lines(const char *location)
{
    const char *line = location ? strstr(location, "tiny_race.cu:") : NULL;
    if (line)
        return diagnosis(PART_WORKS, text_of("the race is at %s", line), NULL);
    if (!find_program("addr2line"))
        return lacking(STRINGS("addr2line"), "no addr2line, which finds the lines of C and C++");
    return diagnosis(PART_ABSENT,
                     location ? "addr2line found none; was the kit built without -g?"
                              : "not tried, since the audit found no race",
                     NULL);
}

/* ---- PyTorch */

#define SCRIPT "one_tensor.py"

/* It exits with EXIT_SKIPPED if PyTorch cannot use the GPU, and prints why. */
static const char script[] =
    "try:\n"
    "    import torch\n"
    "except ModuleNotFoundError:\n"
    "    print('has no PyTorch')\n"
    "    raise SystemExit(77)\n"
    "if not torch.cuda.is_available():\n"
    "    print(f'has PyTorch {torch.__version__}, which cannot use the GPU')\n"
    "    raise SystemExit(77)\n"
    "torch.ones(8, device='cuda')\n"
    "torch.cuda.synchronize()\n"
    "print(torch.cuda.get_allocator_backend())\n"
    "print(torch.__version__)\n";

/* Counting from 1. A line that is not there is "". */
static const char *line_from_end(const char *text, size_t number)
{
    const struct strings lines = split(text, '\n');
    return number <= lines.count ? lines.items[lines.count - number] : "";
}

static struct diagnosis judge_pytorch(const struct proof *proof)
{
    const char *version = line_from_end(proof->child.out, 1);
    /* That back end gets each tensor from CUDA, so the audit has no allocator to follow. */
    bool has_tensors = same(line_from_end(proof->child.out, 2), "cudaMallocAsync");
    bool has_lines = false;
    for (size_t i = 0; i < proof->recording->processes.count; i++) {
        const struct process *process = proof->recording->processes.items[i];
        has_tensors |= process->tensor_facts.count > 0;
        for (size_t j = 0; j < process->texts.count; j++)
            has_lines |= strstr(process->texts.items[j], SCRIPT ":") != NULL;
    }
    if (has_tensors && has_lines)
        return diagnosis(PART_WORKS,
                         text_of("%s: the audit sees its tensors and Python's lines", version),
                         NULL);
    const char *unseen = has_tensors ? "the lines of Python" : "PyTorch's tensors";
    const char *with_reason = note_with(proof->recording, NOTE_UNSEEN, unseen);
    return diagnosis(
        PART_BROKEN,
        text_of("%s: the audit cannot see %s", version, with_reason ? with_reason : unseen), NULL);
}

struct diagnosis prove_pytorch(const char *python)
{
    struct strings pythons = {0}, reasons = {0};
    if (python || installing_python())
        APPEND(pythons, python ? python : installing_python());
    if (!python && find_program("python3"))
        add_once(&pythons, find_program("python3"));
    if (!pythons.count)
        return diagnosis(PART_ABSENT, "no python3 was found; --python names one", NULL);

    const char *path = joined(temporary_folder(), "/", SCRIPT);
    const char *unwritten = file_write(path, script, strlen(script));
    if (unwritten)
        die("%s", unwritten);
    for (size_t i = 0; i < pythons.count; i++) {
        const struct proof proof = run_audited(BACKEND_GPU, STRINGS(pythons.items[i], path));
        if (!proof.fault)
            return judge_pytorch(&proof);
        if (proof.child.failure || proof.child.exit_code != EXIT_SKIPPED)
            return diagnosis(PART_BROKEN, proof.fault, NULL);
        APPEND(reasons, joined(pythons.items[i], " ", line_from_end(proof.child.out, 1)));
    }
    return diagnosis(PART_ABSENT, text_of("%s; --python names another", join(reasons, "; ")), NULL);
}
