#include "tree.h"

#include "shell.h"

int tree_borrow_objects(const char *tree)
{
    /* The copies are newer than the record of the flags, and so count as up to date. */
    return shell("built=$BUILD && cd %s && unset BUILD && " MAKE
                 "build/obj/host.flags build/obj/model.flags && "
                 "for kind in host model; do mkdir -p build/obj/$kind && "
                 "cp -R \"$built/obj/$kind/common\" \"$built/obj/$kind/tools\" build/obj/$kind || "
                 "exit; done",
                 tree)
        .status;
}

int tree_create(void **state)
{
    return scratch_create(state) ||
           shell("mkdir " TREE " && cp -R $(" TOP_LEVEL " | grep -vxE 'repros|fixed') " TREE " && "
                 "for variant in repros fixed; do mkdir " TREE "/$variant && cp -R "
                 "$variant/frozen-scalar $variant/cache-onload-race " TREE
                 "/$variant || exit; done")
               .status ||
           tree_borrow_objects(TREE);
}
