/* Made-up results files, in the scratch folder. */
#ifndef WRONGROWS_MADE_UP_H
#define WRONGROWS_MADE_UP_H

/* The columns from status on: a variant that went wrong in so many of 30 replays, or did not run.
 */
#define WRONG(replays) "ok,,3,0,30," #replays "," #replays ",0"
#define CLEAN WRONG(0)
#define NOT_RUN(status) status ",the reason,,,,,,"

#define CARD "gpu,Card A,89,0,1.1,,size=8"

/* Adds a record to a file. `machine` is backend, gpu, sm, device, driver, label and settings. */
void add(const char *file, const char *machine, const char *subject, const char *variant,
         const char *counts);

/* `subject` is kind, bug and case. A variant that is NULL gets no record. */
void add_case(const char *file, const char *machine, const char *subject, const char *buggy,
              const char *fixed);

/* Writes n0 to n127, each with alpha and beta verified on 8 GPUs. */
void add_fleet(void);

#endif
