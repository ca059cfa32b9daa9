/* One run of one program: its command, and the results that can be believed afterwards. */
#ifndef WRONGROWS_JOB_H
#define WRONGROWS_JOB_H

#include "catalogue.h"
#include "system/child.h"
#include "wrongrows/results/results.h"

struct job {
    const struct entry *bug;
    const struct run_options *options;
    enum backend backend;
    enum variant variant;
    long device; /* NO_NUMBER on the model */
    bool jit;
};

/* The job that gave this record of the bug, or would with other options. */
struct job job_behind(const struct result *result, const struct entry *bug,
                      const struct run_options *options);

const char *job_program(const struct job *job);

/* The program and the options that decide its results. */
struct strings job_command(const struct job *job);

struct child job_child(const struct job *job);

/*
 * Sets a result for each of the job's cases, and returns true if they are the program's own. Unless
 * it answered just what was asked, with an exit code to match, they are errors that say what it
 * did.
 */
bool job_results(const struct job *job, const struct child *child, struct results *results);

#endif
