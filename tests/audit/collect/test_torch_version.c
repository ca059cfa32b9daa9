/* PyTorch's version, from a package that is laid out as its wheel is. */
#include "cmocka_prelude.h"

#include "audit/collect/frameworks/torch_version.h"
#include "base/text.h"
#include "shell.h"

#include <stdlib.h>

static const char *version_in(const char *file)
{
    char version[TORCH_VERSION_SIZE];
    assert_status(
        shell("mkdir -p \"$SCRATCH/torch/lib\" && printf %%s %s >\"$SCRATCH/torch/version.py\"",
              shell_quoted(file)),
        0);
    const char *library = text_of("%s/torch/lib/libc10_cuda.so", getenv("SCRATCH"));
    return read_torch_version(library, version) ? text_of("%s", version) : "none";
}

static void the_version_is_read_from_beside_the_library(void **state)
{
    (void)state;
    assert_string_equal(
        version_in("from typing import Optional\n\n__all__ = ['__version__', 'cuda']\n"
                   "__version__ = '2.11.0+cu130'\ncuda: Optional[str] = '13.0'\n"),
        "2.11.0+cu130");
    assert_string_equal(version_in("__version__: str = \"2.12.0a0+git1f\"\n"), "2.12.0a0+git1f");
    assert_string_equal(version_in("__version__ = ''\n"), "none");
    assert_false(read_torch_version("/no/such/lib/libc10_cuda.so", (char[TORCH_VERSION_SIZE]){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_is_read_from_beside_the_library)};
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
