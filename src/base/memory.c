/* How much memory a fit may count on. */
#include "base/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 4096 };

/* Copies what follows `key` on the first line that holds it. */
static bool find_in_file(const char *path, const char *key, char value[LINE]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *found = nullptr;
    char line[LINE];
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (found)
        snprintf(value, LINE, "%.*s", (int)strcspn(found + strlen(key), "\n"), found + strlen(key));
    return found;
}

static int64_t number_in_file(const char *folder, const char *name, const char *key, int64_t otherwise) {
    char path[2 * LINE], value[LINE], *end = nullptr;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path ||
        !find_in_file(path, key, value))
        return otherwise;
    int64_t number = strtoll(value, &end, 10);
    return end == value ? otherwise : number;
}

typedef struct {
    const char *controller, *root, *limit, *statistic;
} cgroup_layout;

/* The tightest limit may be set on any ancestor. Cached file pages give way, so only anonymous ones count. */
static int64_t free_in_cgroup(const cgroup_layout *layout) {
    char group[LINE], folder[LINE + 64];
    int64_t least = INT64_MAX;
    if (!find_in_file("/proc/self/cgroup", layout->controller, group))
        return least;
    snprintf(folder, sizeof folder, "%s%s", layout->root, group);
    while (strlen(folder) >= strlen(layout->root)) {
        int64_t limit = number_in_file(folder, layout->limit, "", INT64_MAX);
        if (limit < INT64_MAX / 2) {
            int64_t used = number_in_file(folder, "memory.stat", layout->statistic, 0);
            least = MIN(least, limit - used);
        }
        *strrchr(folder, '/') = '\0';
    }
    return least;
}

int64_t cubica_memory_budget(const job *job) {
    static const cgroup_layout layouts[] = {
        {"0::", "/sys/fs/cgroup", "memory.max", "anon "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
    };
    if (job->options->memory > 0)
        return job->options->memory;
    int64_t least = number_in_file("/proc", "meminfo", "MemAvailable:", INT64_MAX / 1024) * 1024;
    for (int i = 0; i < LENGTH(layouts); i++) {
        int64_t in_cgroup = free_in_cgroup(&layouts[i]);
        least = MIN(least, in_cgroup);
    }
    return MAX(least, 0) / 10 * 8;
}
