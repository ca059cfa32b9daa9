#include "made_up.h"

#include "base/text.h"
#include "kit.h"

void add(const char *file, const char *machine, const char *subject, const char *variant,
         const char *counts)
{
    scratch_write("record", text_of("1,%s,%s,%s,%s\n", machine, subject, variant, counts));
    in_kit(text_of("test -e %s || echo format,backend,gpu,sm,device,driver,label,settings,kind,bug,"
                   "case,variant,status,note,direct_trials,direct_wrong,replay_trials,replay_wrong,"
                   "wrong_rows,wrong_padding_rows >%s; cat record >>%s",
                   file, file, file));
}

void add_case(const char *file, const char *machine, const char *subject, const char *buggy,
              const char *fixed)
{
    if (buggy)
        add(file, machine, subject, "buggy", buggy);
    if (fixed)
        add(file, machine, subject, "fixed", fixed);
}

void add_fleet(void)
{
    add_case("gpu", CARD, "bug,alpha,one", WRONG(25), CLEAN);
    add_case("gpu", CARD, "bug,beta,one", WRONG(25), CLEAN);
    in_kit("{ sed q gpu; for d in $(seq 0 7); do sed \"1d; s/,89,0,/,89,$d,/\" gpu; done; } >node\n"
           "tee $(seq -f n%g 0 127) <node");
}
