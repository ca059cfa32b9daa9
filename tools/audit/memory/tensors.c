#include "tensors.h"

static struct tensor *put_tensor(struct tensor_table *table, struct address_map *map,
                                 struct tensor fresh)
{
    /* If a line that released an older tensor is missing, this is as late as it can have been. */
    MAP_EACH (struct tensor_piece, old, map, fresh.span.low, fresh.span.high)
        if (is_live(old->tensor))
            old->tensor->released = (struct tensor_moment){.line = fresh.made.line};
    struct tensor *tensor = slab_take(&table->slab, sizeof *tensor);
    *tensor = fresh;
    tensor->number = table->count++;
    tensor->released.line = NEVER;
    map_put(map, &(struct tensor_piece){tensor->span, tensor}, sizeof(struct tensor_piece));
    return tensor;
}

/* A framework can unmap the memory under its tensors, and map it again. They outlive that. */
static struct tensor *put_block(struct tensor_table *table, struct tensor block)
{
    if (block.source == TENSOR_MAPPED)
        block.is_segment = map_first(&table->framework_tensors, block.span.low, block.span.high);
    else
        map_erase(&table->framework_tensors, block.span);
    return put_tensor(table, &table->blocks, block);
}

static struct tensor *find(const struct address_map *map, uint64_t address)
{
    const struct tensor_piece *piece = map_first(map, address, address + 1);
    return piece ? piece->tensor : NULL;
}

static struct tensor *release(struct tensor *tensor, struct tensor_moment moment)
{
    if (!tensor || !is_live(tensor))
        return NULL;
    tensor->released = moment;
    return tensor;
}

struct tensor *tensors_apply_memory(struct tensor_table *table, const struct process *process,
                                    const struct fact *fact)
{
    const struct memory *memory = &process->memories.items[fact->number];
    const struct tensor_moment now = {.line = fact->line, .location = memory->location};
    if (fact->kind == FACT_FREED)
        return release(find(&table->blocks, memory->address), now);
    return put_block(table, (struct tensor){
                                .span = {memory->address, memory->address + memory->size},
                                .source = memory->managed  ? TENSOR_MANAGED
                                          : memory->mapped ? TENSOR_MAPPED
                                                           : TENSOR_OF_DRIVER,
                                .space = memory->space,
                                .made = now,
                            });
}

struct tensor *tensors_apply_fact(struct tensor_table *table, const struct tensor_fact *fact)
{
    const struct tensor_moment now = {.line = fact->line, .location = fact->location};
    if (fact->kind == FACT_REUSABLE)
        return NULL;
    if (fact->kind == FACT_RELEASED) {
        struct tensor *tensor = find(&table->framework_tensors, fact->address);
        return tensor && tensor->span.low == fact->address ? release(tensor, now) : NULL;
    }
    const struct span span = {fact->address, fact->address + fact->size};
    struct tensor *segment = find(&table->blocks, span.low);
    if (segment)
        segment->is_segment = true;
    segment = find(&table->blocks, span.high - 1);
    if (segment)
        segment->is_segment = true;
    return put_tensor(table, &table->framework_tensors,
                      (struct tensor){.span = span,
                                      .source = TENSOR_OF_FRAMEWORK,
                                      .space = SPACE_DEVICE,
                                      .pool = fact->pool,
                                      .made = now});
}

struct tensor *tensors_apply_task(struct tensor_table *table, const struct process *process,
                                  struct operation operation)
{
    const struct task *task = task_of(process, operation);
    const struct tensor_moment now = {process->submissions.items[operation.op]->line,
                                      task->location, operation};
    if (task->kind == TASK_FREE)
        return release(find(&table->blocks, task->to.address), now);
    if (task->kind != TASK_ALLOC)
        return NULL;
    return put_block(table, (struct tensor){
                                .span = {task->to.address, task->to.address + task->to.width},
                                .source = operation.node ? TENSOR_OF_GRAPH : TENSOR_OF_STREAM,
                                .space = SPACE_DEVICE,
                                .made = now,
                            });
}

const struct tensor *block_at(const struct tensor_table *table, uint64_t address)
{
    return find(&table->blocks, address);
}

const struct tensor *tensor_at(const struct tensor_table *table, uint64_t address)
{
    const struct tensor *tensor = find(&table->framework_tensors, address);
    return tensor ? tensor : block_at(table, address);
}

struct tensor_piece tensor_piece_in(const struct tensor_table *table, uint64_t low, uint64_t high)
{
    const struct tensor_piece *piece = map_first(&table->framework_tensors, low, high);
    const uint64_t gap_end = piece ? piece->span.low : high;
    const struct tensor_piece *block = map_first(&table->blocks, low, gap_end);
    if (block) {
        piece = block;
        high = gap_end;
    }
    if (!piece)
        return (struct tensor_piece){0};
    return (struct tensor_piece){span_within(piece->span, (struct span){low, high}), piece->tensor};
}

void tensors_clear(struct tensor_table *table)
{
    map_clear(&table->blocks);
    map_clear(&table->framework_tensors);
}
