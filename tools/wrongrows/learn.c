/* `wrongrows learn`: one command that hands out a puzzle, judges it, and leads on to the next. */
#include "command.h"
#include "next_steps.h"
#include "system/build.h"
#include "system/child.h"
#include "system/files.h"
#include "wrongrows/bundle/source.h"
#include "wrongrows/learn/progress.h"
#include "wrongrows/learn/puzzles.h"

#include <string.h>

enum { BAR_WIDTH = 40, CHECK_SECONDS = 3600 };

static bool hint, list, start_only;
static struct run_options options;

static const struct option_rule rules[] = {
    {"hint", NULL, "give one more hint", .flag = &hint},
    {"list", NULL, "list the exercises and mysteries, and say which are solved", .flag = &list},
    {"start", NULL, "only write the file to start from", .flag = &start_only},
    BACKEND_RULE(options),
};

static const char *kind_of(struct puzzle puzzle)
{
    return puzzle.bug ? "Exercise" : "Mystery";
}

static void print_progress(struct page *page, const struct learner *learner, struct puzzles course)
{
    size_t solved = 0;
    for (size_t i = 0; i < course.count; i++)
        solved += learner_count(learner, SOLVED, course.items[i].name) > 0;
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i * course.count < solved * BAR_WIDTH ? '#' : '-';
    page_paragraph(page, PLAIN,
                   text_of("Progress: [%s] %zu of %zu solved", bar, solved, course.count));
}

/* The one that was started last, or else the first after it that is not solved. NULL if all are. */
static const struct puzzle *next_in(struct puzzles course, const struct learner *learner)
{
    size_t latest = 0;
    for (size_t i = 0; i < course.count; i++)
        if (same(course.items[i].name, learner_latest(learner)))
            latest = i;
    for (size_t i = 0; i < course.count; i++) {
        const struct puzzle *puzzle = &course.items[(latest + i) % course.count];
        if (!learner_count(learner, SOLVED, puzzle->name))
            return puzzle;
    }
    return NULL;
}

static void print_list(struct page *page, const struct learner *learner, struct puzzles course)
{
    const struct puzzle *next = next_in(course, learner);
    struct grid grid = grid_with("Name|State");
    for (const struct puzzle *puzzle = course.items; puzzle < course.items + course.count;
         puzzle++) {
        if (puzzle == course.items || !puzzle->bug != !puzzle[-1].bug)
            grid_row(&grid, HEADING, puzzle->bug ? "Exercises" : "Mysteries");
        grid_row(&grid, PLAIN, puzzle->name);
        if (learner_count(learner, SOLVED, puzzle->name))
            grid_cell(&grid, GOOD, "solved");
        else
            grid_cell(&grid, DOUBTFUL,
                      joined(file_exists(puzzle_file(*puzzle)) ? "started" : "", ", ",
                             puzzle == next ? "next" : ""));
    }
    page_grid(page, &grid);
    print_progress(page, learner, course);
}

static void take_up(struct learner *learner, struct puzzle puzzle)
{
    if (!same(learner_latest(learner), puzzle.name))
        learner_note(learner, STARTED, puzzle.name);
}

static void write_file(struct puzzle puzzle)
{
    const char *text = puzzle_text(puzzle);
    const char *fault = file_write(puzzle_file(puzzle), text, strlen(text));
    if (fault)
        die("%s", fault);
}

static void print_what_next(struct page *page, struct puzzle puzzle)
{
    struct next_steps steps = {0};
    if (puzzle.bug)
        add_next_step(&steps, text_of("run %s --explain", puzzle.name), "see the bug happen");
    else
        add_next_step(&steps, text_of("model %s", puzzle_file(puzzle)), "run it");
    if (!puzzle.bug)
        add_next_step(&steps, text_of("audit %s", puzzle_file(puzzle)), "audit it");
    add_next_step(&steps, "learn", "check your file, and go on");
    add_next_step(&steps, "learn --hint", "get a hint");
    page_next_steps(page, steps);
}

/* Writes the puzzle's file unless the learner has it, and states the task. */
static void hand_out(struct page *page, struct puzzle puzzle)
{
    const bool is_new = !path_is_taken(puzzle_file(puzzle));
    if (is_new)
        write_file(puzzle);
    page_paragraph(page, HEADING, text_of("%s: %s", kind_of(puzzle), puzzle.name));
    page_item(page, *puzzle_symptom(puzzle) ? text_of("Symptom: %s", puzzle_symptom(puzzle)) : "");
    page_item(page, text_of("Task: %s", puzzle_task(puzzle)));
    page_item(page, text_of("Edit %s, %s.", puzzle_file(puzzle),
                            is_new ? "which is now in this folder" : "which you have already"));
}

static void give_hint(struct page *page, struct learner *learner, struct puzzle puzzle)
{
    const struct strings hints = puzzle_hints(puzzle);
    if (learner_count(learner, HINTED, puzzle.name) < hints.count)
        learner_note(learner, HINTED, puzzle.name);
    const size_t given = learner_count(learner, HINTED, puzzle.name);
    page_paragraph(page, HEADING, text_of("%s: %s", kind_of(puzzle), puzzle.name));
    for (size_t i = 0; i < given && i < hints.count; i++)
        page_item(page, text_of("Hint %zu of %zu. %s", i + 1, hints.count, hints.items[i]));
    if (given < hints.count)
        return;
    page_paragraph(page, PLAIN, "That is the last hint. To see an answer:");
    const char *answer = mystery_path(text_of("answers/%s.diff", puzzle.name));
    page_command(page, STRINGS(puzzle.bug ? own_command(text_of("show %s --fix", puzzle.name))
                                          : text_of("cat %s", shell_quoted(answer))));
}

static int judge_exercise(struct puzzle puzzle)
{
    const struct strings words =
        STRINGS("try", puzzle.name, puzzle_file(puzzle), "--backend",
                options.backend == BACKEND_AUTO ? "auto" : backend_names[options.backend]);
    return try_command.run(command_parse(&try_command, (int)words.count, (char **)words.items));
}

/* The script's last line is its own conclusion, with a hint's command that is not ours. */
static int judge_mystery(struct puzzle puzzle)
{
    require_cxx_compiler();
    struct child check = {STRINGS("sh", mystery_path("check"), puzzle.name, puzzle_file(puzzle)),
                          STRINGS(text_of("WRONGROWS_HOME=%s", home_path(""))),
                          .total_seconds = CHECK_SECONDS};
    children_run(&check, 1, 1);
    fputs(check.err, stderr);
    if (check.failure || check.exit_code > EXIT_WRONG)
        die("%s could not be checked", puzzle_file(puzzle));
    const struct strings lines = split(check.out, '\n');
    for (size_t i = 0; i < lines.count; i++)
        if (!starts_with(lines.items[i], "Not solved") && !starts_with(lines.items[i], "Solved"))
            puts(printable(lines.items[i]));
    return check.exit_code;
}

static bool is_edited(struct puzzle puzzle)
{
    const char *file = puzzle_file(puzzle);
    return path_is_taken(file) && !same(file_read(file, NULL), puzzle_text(puzzle));
}

static void print_end(struct page *page, const struct learner *learner, struct puzzles course)
{
    print_progress(page, learner, course);
    page_paragraph(page, GOOD, "You have solved them all.");
    struct next_steps steps = {0};
    add_next_step(&steps, "audit -- python serve.py", "look for such bugs in your own program");
    page_next_steps(page, steps);
}

static int work_on(struct page *page, struct learner *learner, struct puzzles course,
                   struct puzzle puzzle)
{
    take_up(learner, puzzle);
    if (is_edited(puzzle)) {
        const int status = puzzle.bug ? judge_exercise(puzzle) : judge_mystery(puzzle);
        page->started = true;
        if (status != EXIT_CLEAN) {
            page_paragraph(page, BAD, text_of("%s is not solved yet.", puzzle.name));
            print_progress(page, learner, course);
            print_what_next(page, puzzle);
            return status;
        }
        learner_note(learner, SOLVED, puzzle.name);
        page_paragraph(page, GOOD, text_of("You have solved %s.", puzzle.name));
        const struct puzzle *next = next_in(course, learner);
        if (!next) {
            print_end(page, learner, course);
            return EXIT_CLEAN;
        }
        puzzle = *next;
        take_up(learner, puzzle);
    }
    print_progress(page, learner, course);
    hand_out(page, puzzle);
    print_what_next(page, puzzle);
    return EXIT_CLEAN;
}

static int start(struct puzzle puzzle)
{
    if (path_is_taken(puzzle_file(puzzle)))
        die("%s exists; remove it to start again", puzzle_file(puzzle));
    write_file(puzzle);
    printf("Wrote %s.\n", puzzle_file(puzzle));
    return EXIT_CLEAN;
}

static int learn(struct arguments arguments)
{
    const char *name = arguments.own.count ? arguments.own.items[0] : NULL;
    if (hint + list + start_only > 1)
        die("--hint, --list and --start do not go together");
    if (list && name)
        die("--list lists them all, so it takes no name");
    if (start_only && !name)
        die("--start needs the name of an exercise or a mystery");
    if (start_only)
        return start(puzzle_named(name));

    struct learner learner = learner_load();
    const struct puzzles course = course_puzzles();
    struct page page = page_on(stdout, false);
    if (!course.count)
        die("there is nothing to learn from: %s", PROGRAM_MISSING);
    if (list) {
        print_list(&page, &learner, course);
        return EXIT_CLEAN;
    }
    /* It may be outside the course, as a bug that needs a GPU is. */
    const char *latest = learner_latest(&learner);
    if (!name && file_exists(puzzle_file((struct puzzle){latest, NULL})) &&
        !learner_count(&learner, SOLVED, latest))
        name = latest;
    const struct puzzle *next = next_in(course, &learner);
    if (!name && !next) {
        print_end(&page, &learner, course);
        return EXIT_CLEAN;
    }
    const struct puzzle puzzle = name ? puzzle_named(name) : *next;
    if (!hint)
        return work_on(&page, &learner, course, puzzle);
    give_hint(&page, &learner, puzzle);
    return EXIT_CLEAN;
}

const struct command learn_command = {
    .name = "learn",
    .arguments = "[BUG|MYSTERY]",
    .summary = "fix the bugs one by one, with hints and your progress",
    .max_arguments = 1,
    .help = "Writes the next exercise or mystery into this folder, as my_NAME.cu, and states its\n"
            "task. Edit the file and run this again: it judges your fix, and starts the next one\n"
            "if that passes. Exits with 1 if it does not. Your progress is in " PROGRESS_FILE ".\n"
            "It needs a C++ compiler, and no GPU.\n"
            "\n"
            "  wrongrows learn\n"
            "  wrongrows learn --hint\n"
            "  wrongrows learn mixer\n",
    .rules = RULES(rules),
    .run = learn,
};
