#ifndef WRONGROWS_MOCK_CALLERS_H
#define WRONGROWS_MOCK_CALLERS_H

struct mock_caller {
    const char *name; /* NULL ends the list */
    void (*call)(void (*query)(void));
};

const struct mock_caller *mock_callers(void);
void mock_python_query(void (*query)(void));

#endif
