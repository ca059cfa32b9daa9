#include "torch_allocator.h"

const char *follow_torch_allocator(void (*on_event)(const struct tensor_event *event))
{
    (void)on_event;
    return "the audit cannot follow PyTorch's allocator yet";
}

bool torch_is_polling(void)
{
    return false;
}
