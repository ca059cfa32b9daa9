/* Drawing a sweep with gnuplot. */
#include "sweep.h"

#include "system/child.h"
#include "system/files.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Values that span this factor get a logarithmic axis. */
enum { LOG_SPAN = 16, MAX_LOG_TICS = 12 };

/* The distinct values along the x axis. Those that are not all numbers are spaced evenly. */
struct axis {
    struct strings values;
    bool numeric, logarithmic;
};

static const char *terminal_for(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".svg") == 0)
        return "svg font 'sans-serif,14'";
    return extension && strcasecmp(extension, ".png") == 0 ? "pngcairo font 'sans,11'" : NULL;
}

void plot_require_format(const char *path)
{
    if (!terminal_for(path))
        die("--plot takes a file that ends in .svg or .png, not \"%s\"", path);
}

/* Between single quotes, gnuplot expands nothing. A quote inside becomes its look-alike. */
static const char *quoted(const char *text)
{
    return text_of("'%s'", join(split(printable(text), '\''), "\u2019"));
}

static int compare_numbers(const void *left, const void *right)
{
    const double a = strtod(*(const char *const *)left, NULL);
    const double b = strtod(*(const char *const *)right, NULL);
    return (a > b) - (a < b);
}

static struct axis axis_of(const struct sweep *sweep)
{
    struct axis axis = {.numeric = true};
    for (size_t i = 0; i < sweep->results.count; i++) {
        const char *value = result_setting(&sweep->results.items[i], sweep->key);
        char *end;
        axis.numeric &= isfinite(strtod(value, &end)) && *value && !*end;
        add_once(&axis.values, value);
    }
    axis.numeric &= axis.values.count > 1;
    if (!axis.numeric || !axis.values.items)
        return axis;
    qsort(axis.values.items, axis.values.count, sizeof *axis.values.items, compare_numbers);
    const double least = strtod(axis.values.items[0], NULL);
    const double most = strtod(axis.values.items[axis.values.count - 1], NULL);
    axis.logarithmic = least > 0 && most >= LOG_SPAN * least;
    return axis;
}

static double position(const struct axis *axis, size_t index)
{
    return axis->numeric ? strtod(axis->values.items[index], NULL) : (double)index;
}

static void print_axis(FILE *out, const struct axis *axis, const char *key)
{
    const double first = position(axis, 0), last = position(axis, axis->values.count - 1);
    fprintf(out, "set xlabel %s\n",
            quoted(joined(key, " ", axis->logarithmic ? "(log scale)" : "")));
    if (axis->logarithmic) {
        const double margin = pow(last / first, 0.04);
        fprintf(out, "set logscale x\nset xrange [%.9g:%.9g]\n", first / margin, last * margin);
    } else {
        const double margin = axis->numeric ? (last - first) * 0.04 : 0.5;
        fprintf(out, "set xrange [%.9g:%.9g]\n", first - margin, last + margin);
    }
    if (axis->numeric && !(axis->logarithmic && axis->values.count <= MAX_LOG_TICS))
        return;
    struct strings tics = {0};
    for (size_t i = 0; i < axis->values.count; i++) {
        /* A tic's label is a format, in which only %% is text. */
        const char *label = join(split(text_of("%s%%", axis->values.items[i]), '%'), "%%");
        APPEND(tics, text_of("%s %.9g", quoted(label), position(axis, i)));
    }
    fprintf(out, "set xtics (%s)\n", join(tics, ", "));
}

/* A value with no measurement has no point, and breaks the line. */
static const char *points_of(const struct sweep *sweep, const struct axis *axis,
                             const char *case_name, bool replays)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t index = 0; index < axis->values.count; index++) {
        double wrong = 0, trials = 0;
        for (size_t i = 0; i < sweep->results.count; i++) {
            const struct result *result = &sweep->results.items[i];
            if (!is_ok(result) || !same(result->case_name, case_name) ||
                !same(result_setting(result, sweep->key), axis->values.items[index]))
                continue;
            wrong += (double)(replays ? result->replay_wrong : result->direct_wrong);
            trials += (double)(replays ? result->replay_trials : result->direct_trials);
        }
        if (trials > 0)
            fprintf(out, "%.9g %.9g", position(axis, index), 100 * wrong / trials);
        fputc('\n', out);
    }
    return capture_end(&capture);
}

/*
 * Each case has its own colour and marker. Replays are solid with small filled markers, and direct
 * calls dashed with large open ones, so that both show where they coincide, and without colour.
 */
static const char *style_of(size_t case_number, bool replays)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#000000"};
    static const int open_markers[] = {6, 4, 8, 12};
    const size_t look = case_number % LENGTH(colours);
    return text_of("linecolor rgb '%s' linewidth 2 dashtype %d pointtype %d pointsize %s",
                   colours[look], replays ? 1 : 2, open_markers[look] + replays,
                   replays ? "0.9" : "1.9");
}

static void print_script(FILE *out, const struct sweep *sweep, const char *terminal)
{
    const struct axis axis = axis_of(sweep);
    fprintf(out, "set encoding utf8\nset terminal %s size 800,%zu noenhanced background 'white'\n",
            terminal, 440 + 24 * sweep->cases.count);
    fprintf(out, "set title %s\n", quoted(sweep_title(sweep)));
    fputs("set ylabel 'trials with wrong valid rows (%)'\nset yrange [-6:106]\nset ytics 0,25,100\n"
          "set grid linetype 1 linecolor rgb '#dddddd'\nset key below height 1 Left reverse "
          "maxcols 2\n",
          out);
    print_axis(out, &axis, sweep->key);
    struct strings plots = {0};
    for (size_t series = 0; series < 2 * sweep->cases.count; series++) {
        const char *case_name = sweep->cases.items[series / 2];
        const bool replays = series % 2;
        const char *points = points_of(sweep, &axis, case_name, replays);
        if (!points[strspn(points, "\n")])
            continue;
        fprintf(out, "$series%zu << END\n%sEND\n", series, points);
        const char *title = joined(sweep->cases.count > 1 ? case_name : "", ": ",
                                   replays ? "replays" : "direct calls");
        APPEND(plots, text_of("$series%zu using 1:2 with %s %s title %s", series,
                              axis.numeric ? "linespoints" : "points",
                              style_of(series / 2, replays), quoted(title)));
    }
    fprintf(out, "plot %s\n", join(plots, ", "));
}

const char *plot_sweep(const struct sweep *sweep, const char *path)
{
    struct child child = {STRINGS("gnuplot", "--default-settings"), .input = tmpfile()};
    if (!child.input)
        return text_of("cannot draw %s: no temporary file (%s)", path, strerror(errno));
    print_script(child.input, sweep, terminal_for(path));
    const bool written = fseek(child.input, 0, SEEK_SET) == 0 && !ferror(child.input);
    if (written)
        children_run(&child, 1, 1);
    fclose(child.input);
    if (!written)
        return text_of("cannot draw %s: the temporary folder is full", path);
    if (child.start_error == ENOENT)
        return text_of("cannot draw %s without gnuplot; install the package gnuplot-nox (Debian, "
                       "Ubuntu) or gnuplot",
                       path);
    if (child.failure || child.exit_code != 0 || !child.out_size)
        return text_of("cannot draw %s: gnuplot %s", path, child_ending(&child));
    return file_write(path, child.out, child.out_size);
}
