#include "user_key.h"

#include "digits.h"
#include "system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEY_DIGITS = 2 * WORD_DIGITS };

uint64_t random_word(void)
{
    uint64_t word = 0;
    if (getrandom(&word, sizeof word, 0) != (ssize_t)sizeof word)
        die("cannot get random bytes: %s", strerror(errno));
    return word;
}

uint64_t key_fingerprint(struct key key)
{
    return siphash(key, NULL, 0);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Where the key may be, the best first. The last is for a home that is missing or read-only. */
static struct strings key_paths(void)
{
    const char *state = variable("XDG_STATE_HOME"), *home = variable("HOME");
    const char *temporary = variable("TMPDIR");
    struct strings paths = {0};
    if (variable(KEY_VARIABLE)) {
        APPEND(paths, variable(KEY_VARIABLE));
        return paths;
    }
    if (state && *state == '/')
        APPEND(paths, joined(state, "/", "wrongrows/key"));
    if (home && file_exists(home))
        APPEND(paths, joined(home, "/", ".local/state/wrongrows/key"));
    APPEND(paths, text_of("%s/wrongrows-%u.key", temporary ? temporary : "/tmp", geteuid()));
    return paths;
}

/* Another user could have put a file in the temporary folder. One that the user names is trusted.
 */
static bool is_private(const struct stat *node)
{
    return variable(KEY_VARIABLE) ||
           (S_ISREG(node->st_mode) && node->st_uid == geteuid() && !(node->st_mode & 077));
}

/* Returns NULL, or what is wrong with the file. */
static const char *read_key(const char *path, struct key *key)
{
    char text[2 * KEY_DIGITS] = "";
    struct stat node;
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    const bool private = fstat(file, &node) == 0 && is_private(&node);
    const bool whole = private && read(file, text, sizeof text - 1) >= KEY_DIGITS;
    close(file);
    if (!private)
        return "it must belong to you, and have mode 600";
    if (!whole || strspn(text, "0123456789abcdefABCDEF") != KEY_DIGITS ||
        text[KEY_DIGITS + strspn(text + KEY_DIGITS, " \r\n")])
        return "it must hold 32 hexadecimal digits; restore it, or remove it to get a new one";
    *key = (struct key){strtoull(text_copy(text, WORD_DIGITS), NULL, 16),
                        strtoull(text + WORD_DIGITS, NULL, 16)};
    return NULL;
}

/* The file appears whole, and never replaces one that another audit has just made. */
static bool create_key(const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(text_copy(path, (size_t)(slash - path)), 0700); /* a failure shows below */
    const char *text = text_of("%016" PRIx64 "%016" PRIx64 "\n", random_word(), random_word());
    char *draft = text_of("%s.XXXXXX", path);
    const int file = mkstemp(draft);
    if (file < 0)
        return false;
    const bool made = write(file, text, strlen(text)) == (ssize_t)strlen(text) &&
                      fsync(file) == 0 && (link(draft, path) == 0 || errno == EEXIST);
    const int error = errno;
    close(file);
    unlink(draft);
    errno = error;
    return made;
}

struct key user_key(void)
{
    const struct strings paths = key_paths();
    size_t i = 0;
    while (!path_is_taken(paths.items[i]) && !create_key(paths.items[i]))
        if (++i == paths.count)
            die("cannot make the key %s: %s; set " KEY_VARIABLE " to a file that can be made",
                paths.items[i - 1], strerror(errno));
    struct key key = {0};
    const char *fault = read_key(paths.items[i], &key);
    if (fault)
        die("cannot use the key %s: %s", paths.items[i], fault);
    if (i == paths.count - 1 && !variable(KEY_VARIABLE))
        complain(text_of("there is no home folder to write in, so the recording's key is %s. "
                         "--against needs that file; " KEY_VARIABLE " names another",
                         paths.items[i]));
    return key;
}

bool user_key_find(uint64_t fingerprint, struct key *key)
{
    const struct strings paths = key_paths();
    for (size_t i = 0; i < paths.count; i++)
        if (!read_key(paths.items[i], key) && key_fingerprint(*key) == fingerprint)
            return true;
    return false;
}
