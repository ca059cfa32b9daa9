/*
 * The memory that a bundle starts from.
 *
 * Each side was saved with the GPU idle, just before its call. For a node of a graph, the nodes
 * that lead up to it run from there, in a replayer of their own. With two sides, the second was
 * saved after the first operation had run. So the first's bytes are put back as they were before
 * it:
 *
 *     saved before a copy to `index`       index: old
 *     saved before a gather                index: new    table    output
 *     the bundle                           index: old    table    output
 */
#include "extraction.h"

#include "system/child.h"

/* Runs the nodes from the image, and puts the bytes that they leave at `spans` into it. */
static void advance(const struct extraction *extraction, struct packed_nodes nodes,
                    struct address_map *image, struct spans spans,
                    const struct extract_options *options)
{
    const struct pack pack = pack_to_run_once(extraction, nodes, image, spans, SPAN_PAGE);
    build_in(pack.folder, false);
    const struct child run =
        shell_run(pack.folder, "./replay forwards left", (struct strings){0}, options->timeout);
    if (run.failure || run.exit_code) {
        fputs(run.out, stderr);
        cannot_bundle("the run of the operations that lead up to the finding %s",
                      child_ending(&run));
    }
    struct address_map left = image_open(joined(pack.folder, "/", "left"), pack.pages);
    image_overlay(image, &left, spans);
    map_clear(&left);
}

static void overlay_all(struct address_map *image, const struct address_map *other)
{
    image_overlay(image, other, image_spans(other));
}

static struct address_map start_of_side(const struct extraction *extraction,
                                        const struct side *side,
                                        const struct extract_options *options)
{
    struct address_map image = {0};
    overlay_all(&image, &side->before);
    const struct packed_nodes leading = nodes_of_part(side, LEADS_UP);
    if (leading.count)
        advance(extraction, leading, &image, side_memory(side, LEADS_UP), options);
    return image;
}

/* What a node leaves could not be saved. So it is run, which changes `first`. */
static uint64_t count_changed_between(const struct extraction *extraction,
                                      struct address_map *first, const struct address_map *second,
                                      const struct extract_options *options)
{
    const struct side *earlier = &extraction->sides[0], *later = &extraction->sides[1];
    const struct spans used = side_memory(earlier, KEPT);
    const struct spans read_next =
        spans_shared(used, footprint(&later->launch, extraction->later, MAY_READ));
    if (earlier->launch.direct)
        return image_differences(&earlier->after, second, read_next);
    if (spans_shared(read_next, footprint(&earlier->launch, extraction->earlier, MAY_CHANGE)).count)
        advance(extraction, nodes_of_part(earlier, KEPT), first, used, options);
    return image_differences(first, second, read_next);
}

struct start find_start(const struct extraction *extraction, const struct extract_options *options)
{
    const struct side *earlier = &extraction->sides[0];
    struct address_map first = start_of_side(extraction, earlier, options);
    if (extraction->side_count == 1)
        return (struct start){first, 0};
    struct address_map second = start_of_side(extraction, &extraction->sides[1], options);
    struct start start = {0};
    overlay_all(&start.image, &first);
    overlay_all(&start.image, &second);
    image_overlay(&start.image, &first, side_memory(earlier, KEPT));
    start.changed_between = count_changed_between(extraction, &first, &second, options);
    map_clear(&first);
    map_clear(&second);
    return start;
}
