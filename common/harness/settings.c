#include "settings.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Whether the default is AUTO, which has to be noted before the first --set replaces it. */
static bool takes_auto(const struct setting *setting)
{
    static bool was_auto[MAX_SETTINGS];
    return was_auto[setting - bug.settings] |= setting->values[0] == AUTO && setting->min > AUTO;
}

static const char *join_values(const struct setting *setting, const char *separator)
{
    const char *text = text_of("%d", setting->values[0]);
    for (int i = 1; i < setting->count; i++)
        text = text_of("%s%s%d", text, separator, setting->values[i]);
    return text;
}

const char *setting_numbers(const struct setting *setting)
{
    return join_values(setting, " ");
}

const char *setting_value(const struct setting *setting)
{
    if (setting->choices)
        return split(setting->choices, '|').items[setting->values[0]];
    return takes_auto(setting) && setting->values[0] == AUTO ? "auto" : join_values(setting, ",");
}

const char *setting_range(const struct setting *setting)
{
    if (setting->choices)
        return setting->choices;
    const char *range = text_of("%d to %d", setting->min, setting->max);
    if (setting->count > 1)
        range = text_of("%d numbers from %s, with commas", setting->count, range);
    return takes_auto(setting) ? text_of("%s, or auto", range) : range;
}

const char *all_settings(void)
{
    const char *all = "";
    FOR_EACH_SETTING (setting)
        all = joined(all, " ", joined(setting->name, "=", setting_value(setting)));
    return all;
}

static bool read_choice(const struct setting *setting, const char *value)
{
    const struct strings words = split(setting->choices, '|');
    for (size_t i = 0; i < words.count; i++)
        if (strcasecmp(words.items[i], value) == 0) {
            setting->values[0] = (int)i;
            return true;
        }
    return false;
}

static bool read_numbers(const struct setting *setting, const char *value)
{
    if (takes_auto(setting) && strcasecmp(value, "auto") == 0) {
        setting->values[0] = AUTO;
        return true;
    }
    for (int i = 0; i < setting->count; i++) {
        const int length = (int)strcspn(value, ",");
        const bool last = i == setting->count - 1;
        long number;
        if (value[length] != (last ? '\0' : ',') ||
            !parse_number(text_of("%.*s", length, value), setting->min, setting->max, &number))
            return false;
        setting->values[i] = (int)number;
        value += length + !last;
    }
    return true;
}

void apply_setting(const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        die("--set takes KEY=VALUE, not '%s'", assignment);
    const char *name = text_of("%.*s", (int)(equals - assignment), assignment), *value = equals + 1;
    const char *known = "";
    FOR_EACH_SETTING (setting) {
        known = joined(known, ", ", setting->name);
        if (strcasecmp(setting->name, name) != 0)
            continue;
        if (!(setting->choices ? read_choice(setting, value) : read_numbers(setting, value)))
            die("%s takes %s, not '%s'", setting->name, setting_range(setting), value);
        return;
    }
    die("unknown setting '%s'; this bug has %s", name, *known ? known : "none");
}
