/*
 * What inject.c calls, and no other file does. A before_ or after_ function comes as one of the
 * driver's calls starts or ends, and can call CUDA. An on_ function comes from within the driver,
 * and can call only the Sanitizer API.
 *
 * The files of this folder are listed here from the bottom up: each uses only those above it, and
 * call.c, kernel_arguments.c and nodes.c, which have no handlers.
 */
#ifndef WRONGROWS_AUDIT_HANDLERS_H
#define WRONGROWS_AUDIT_HANDLERS_H

#include "call.h"

/* streams.c */
void on_stream_destroyed(const Sanitizer_ResourceStreamData *stream);
void on_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event);
void on_synchronised(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *waited);
void on_context_end(CUcontext context);
void before_free(void);
void after_stream_create(void);
void after_green_stream_create(void);
void after_stream_query(void);
void after_event_query(void);
void after_elapsed_time(void);
void before_host_function(void);

/* captures.c */
void after_begin_capture(void);
void after_end_capture(void);
void after_captured_work(void);
void after_add_node(void);
void after_clone(void);
void note_uncaptured_work(void);
void before_graph_destroy(void);

/* patching.c */
void on_patched_context_end(CUcontext ended);

/* modules.c */
void on_context(const Sanitizer_ResourceContextData *context);
void on_module(const Sanitizer_ResourceModuleData *module);
void on_module_unloaded(const Sanitizer_ResourceModuleData *module);

/* tracer.c */
void check_room_for_patch(void);
void leave_room_for(size_t bytes);
void on_traced_context_end(CUcontext ended);

/* driver_memory.c */
void on_memory(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *memory);
void on_copy(const Sanitizer_MemcpyData *copy);
void on_memset(const Sanitizer_MemsetData *memset);
void before_host_allocation(void);
void before_unregister(void);
void after_copy(void);
void after_batch(void);
void after_unread_batch(void);
void after_allocate_async(void);
void after_free_async(void);
void before_device_free(void);

/* mappings.c */
void after_new_handle(void);
void after_map(void);
void after_unmap(void);

/* tensors.c */
void before_device_allocation(void);

/* executables.c */
void after_instantiate(void);
void after_update(void);
void before_exec_destroy(void);
void after_set_kernel(void);
void after_set_copy(void);
void after_set_memset(void);
void after_set_event(void);
void after_set_enabled(void);
void after_set_any(void);
void after_set_child(void);

/* launches.c */
void before_launch(void);
void on_launch(const Sanitizer_LaunchData *launch);
void after_launch(void);

/* replays.c. The last returns the launch's operation, or 0. */
void before_replay(void);
void on_node(const Sanitizer_GraphNodeLaunchData *node);
uint32_t after_replay(void);

#endif
