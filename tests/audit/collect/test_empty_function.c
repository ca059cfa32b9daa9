/* Which host functions are known to do nothing, with machine code as compilers write it. */
#include "cmocka_prelude.h"

#include "audit/collect/empty_function.h"

#include <string.h>

#define ENTER "\x55\x48\x89\xe5"
#define EMPTY_BODY ENTER "\x48\x89\x7d\xf8\x48\x89\x75\xf0\x90\x5d\xc3"
#define SETS_FLAG "\xc7\x07\x01\x00\x00\x00\xc3"
/* What GCC makes of a lambda without optimisation. It calls the code that follows it. */
#define CALLS_NEXT                                                                                 \
    ENTER "\x48\x83\xec\x10\x48\x89\x7d\xf8\x48\x8b\x45\xf8\x48\x89\xc6\xbf\x00\x00\x00\x00"       \
          "\xe8\x02\x00\x00\x00\xc9\xc3"

static bool does_nothing(const char *code)
{
#ifndef __x86_64__
    skip();
#endif
    void (*function)(void *);
    memcpy((void *)&function, (const void *)&code, sizeof function);
    return audit_does_nothing(function);
}

static void an_empty_function_is_known_with_or_without_optimisation(void **state)
{
    (void)state;
    assert_true(does_nothing("\xc3"));
    assert_true(does_nothing("\xf3\x0f\x1e\xfa\xc3"));
    assert_true(does_nothing(EMPTY_BODY));
    assert_true(does_nothing(CALLS_NEXT EMPTY_BODY));
}

static void a_store_or_an_endless_call_is_something(void **state)
{
    (void)state;
    assert_false(does_nothing(SETS_FLAG));
    assert_false(does_nothing(CALLS_NEXT SETS_FLAG));
    assert_false(does_nothing("\xe8\xfb\xff\xff\xff\xc3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_function_is_known_with_or_without_optimisation),
        cmocka_unit_test(a_store_or_an_endless_call_is_something),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
