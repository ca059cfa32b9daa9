#include "reordered_call.h"

#include "add_edges.h"
#include "hold_back.h"

#include <string.h>

static bool call_is(const char *start)
{
    return strncmp(call.name, start, strlen(start)) == 0;
}

/* An update has to get the same chain as the graph that it updates. NULL for any other call. */
static CUgraph graph_to_chain(void)
{
    if (audit_settings.hold)
        return NULL;
    if (call_is("cuGraphInstantiate") || call_is("cuGraphExecUpdate")) /* all take it second */
        return ((const cuGraphInstantiateWithFlags_params *)call.parameters)->hGraph;
    if (call_is("cuGraphExecChildGraphNodeSetParams"))
        return ((const cuGraphExecChildGraphNodeSetParams_params *)call.parameters)->childGraph;
    return NULL;
}

static void before_call(bool issues_work)
{
    if (graph_to_chain())
        make_chain(graph_to_chain());
    hold_before_call(issues_work);
}

static void after_call(bool issues_work)
{
    hold_after_call(issues_work);
    if (graph_to_chain())
        undo_chain(call.succeeded && call_is("cuGraphInstantiate"));
    note_gate_timeouts();
}

void on_reordered_call(const Sanitizer_CallbackData *data, bool issues_work, CUstream stream)
{
    lock();
    if (data->callbackSite == SANITIZER_API_ENTER && !call.name) {
        call = (struct call){data->functionName, data->functionParams, data->context,
                             .stream = stream};
        before_call(issues_work);
    } else if (data->callbackSite == SANITIZER_API_EXIT && call.name &&
               strcmp(call.name, data->functionName) == 0) {
        call.result = (CUresult *)data->functionReturnValue;
        call.succeeded = *call.result == CUDA_SUCCESS;
        after_call(issues_work);
        call = (struct call){0};
    }
    audit_flush();
    unlock();
}
