/*
 * What a bug's program takes from this folder is linked beside users' code, which may have a
 * split() or an allocate() of its own. So the linker sees such everyday names with a prefix.
 */
#ifndef WRONGROWS_LINK_NAMES_H
#define WRONGROWS_LINK_NAMES_H

#define PRAGMA(words) _Pragma(#words)
#define PREFIXED(name) PRAGMA(redefine_extname name wrongrows_##name)

/* clang-format off */
PREFIXED(program_name) PREFIXED(complain) PREFIXED(die) PREFIXED(allocate) PREFIXED(reallocate)
PREFIXED(arena_free) PREFIXED(arena_mark) PREFIXED(arena_free_between) PREFIXED(with_room)

PREFIXED(text_of) PREFIXED(text_of_list) PREFIXED(text_copy) PREFIXED(same) PREFIXED(counted)
PREFIXED(joined) PREFIXED(split) PREFIXED(join) PREFIXED(index_of) PREFIXED(contains)
PREFIXED(add_once) PREFIXED(extend) PREFIXED(is_one_of) PREFIXED(words_not_in) PREFIXED(printable)
PREFIXED(markdown_escaped) PREFIXED(shell_quoted) PREFIXED(text_width) PREFIXED(wrap)
PREFIXED(capture_begin) PREFIXED(capture_end) PREFIXED(strings_of)

PREFIXED(read_arguments) PREFIXED(print_option_help) PREFIXED(settle_trial_options)
PREFIXED(chosen_schedule) PREFIXED(variant_names) PREFIXED(status_names) PREFIXED(backend_names)
PREFIXED(column_called) PREFIXED(did_you_mean) PREFIXED(option_as_shown)
/* clang-format on */

#endif
