#include "loaders/formats/ascend_raw/setup.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend_raw/slices.h"
#include "loaders/read/json/json.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_DRIVER_WITH_BATCHES = 467473 };
#define FARTHEST_NS 1e16 /* 115 days */

static const struct chip {
    int64_t platform;
    bool has_hwts, has_split_cores, lacks_batches;
} chips[] = {
    {1, .has_hwts = true},        /* 910A */
    {4, .has_hwts = true},        /* 310P */
    {5, .has_split_cores = true}, /* Atlas A2 and A3 */
    {7, .has_hwts = false},       /* 310B, and then its relatives */
    {8, .has_hwts = false},       {11, .lacks_batches = true},
};

/* Values read from the files, from which the setup is computed. Each is TD_NO_INT or 0 until
 * read. */
typedef struct reading {
    td_raw_setup *setup;
    td_error *err;
    int64_t platform, driver, begin_us, begin_mono;
    double host_mhz, device_mhz;
    struct anchor {
        int64_t mono, tick, delay;
    } host, device;
} reading;

static void copy_word(char word[TD_RAW_WORD], td_text text) {
    if (!text.data) return;
    if (text.size >= TD_RAW_WORD) text.size = TD_RAW_WORD - 1;
    text.size = td_text_utf8_prefix(text);
    memcpy(word, text.data, text.size);
    word[text.size] = '\0';
}

static double megahertz(const td_json_value *object, const char *key) {
    double mhz;
    bool is_number = td_parse_double(td_json_text(td_json_member(object, key)), &mhz);
    return is_number && mhz >= 1e-3 && mhz < 1e9 ? mhz : 0;
}

static const td_json_value *first_of(const td_json_value *list) {
    return list->span > 1 ? list + 1 : NULL;
}

static bool is_at_least_9_1(td_text version) {
    int64_t major = 0;
    int64_t minor = 0;
    td_parse_digits(td_text_take_first(&version, '.'), &major);
    td_parse_digits(td_text_take_first(&version, '.'), &minor);
    return major > 9 || (major == 9 && minor >= 1);
}

static int read_info(void *context, td_json *json, const td_json_value *member) {
    (void)json;
    reading *self = context;
    td_raw_setup *setup = self->setup;
    td_text key = member->key;
    if (td_text_is(key, "platform_version")) self->platform = td_json_int(member);
    if (td_text_is(key, "drvVersion")) self->driver = td_json_int(member);
    if (td_text_is(key, "rank_id")) setup->rank = td_json_int(member);
    if (td_text_is(key, "pid")) setup->pid = td_json_int(member);
    if (td_text_is(key, "pid_name")) copy_word(setup->program, td_json_text(member));
    if (td_text_is(key, "jobInfo")) copy_word(setup->job, td_json_text(member));
    if (td_text_is(key, "cannVersion"))
        setup->has_range_tag = is_at_least_9_1(td_json_text(member));
    if (td_text_is(key, "CPU")) self->host_mhz = megahertz(first_of(member), "Frequency");
    if (td_text_is(key, "DeviceInfo")) {
        const td_json_value *device = first_of(member);
        self->device_mhz = megahertz(device, "hwts_frequency");
        setup->core_mhz = megahertz(device, "aic_frequency");
        setup->cores[TD_CUBE] = td_json_int(td_json_member(device, "ai_core_num"));
        setup->cores[TD_VECTOR] = td_json_int(td_json_member(device, "aiv_num"));
    }
    return SQLITE_OK;
}

static int read_start(void *context, td_json *json, const td_json_value *member) {
    (void)json;
    reading *self = context;
    td_text key = member->key;
    if (td_text_is(key, "collectionTimeBegin")) self->begin_us = td_json_int(member);
    if (td_text_is(key, "clockMonotonicRaw")) self->begin_mono = td_json_int(member);
    if (td_text_is(key, "collectionDateBegin")) copy_word(self->setup->date, td_json_text(member));
    return SQLITE_OK;
}

static void read_events(unsigned events[TD_RAW_COUNTERS], td_text list) {
    for (int i = 0; list.data && i < TD_RAW_COUNTERS; i++) {
        char digits[TD_RAW_WORD];
        copy_word(digits, td_text_take_first(&list, ','));
        events[i] = (unsigned)strtoul(digits, NULL, 16);
    }
}

static int read_sample(void *context, td_json *json, const td_json_value *member) {
    (void)json;
    td_raw_setup *setup = ((reading *)context)->setup;
    td_text key = member->key;
    td_text value = td_json_text(member);
    if (td_text_is(key, "profLevel") || td_text_is(key, "prof_level"))
        setup->is_level0 |= td_text_is(value, "l0") || td_text_is(value, "level0");
    if (td_text_is(key, "ai_core_profiling_mode"))
        setup->has_task_counters = td_text_is(value, "task-based");
    if (td_text_is(key, "ai_core_profiling_events")) read_events(setup->events[TD_CUBE], value);
    if (td_text_is(key, "aiv_profiling_events")) read_events(setup->events[TD_VECTOR], value);
    return SQLITE_OK;
}

static int read_log(const char *path, struct anchor *anchor, td_error *err) {
    td_input input;
    int rc = td_input_open(&input, path, NULL, err);
    for (td_text rest = rc == SQLITE_OK ? td_input_window(&input) : TD_NO_TEXT; rest.data;) {
        td_text line = td_text_take_first(&rest, '\n');
        td_text_cut_suffix(&line, "\r");
        td_text key = td_text_take_first(&line, ':');
        int64_t value;
        if (!line.data || !td_parse_scaled(td_text_trim(line), 0, &value)) continue;
        if (td_text_is(key, "clock_monotonic_raw")) anchor->mono = value;
        if (td_text_is(key, "cntvct")) anchor->tick = value;
        if (td_text_is(key, "cntvct_diff")) anchor->delay = value;
    }
    td_input_close(&input);
    return rc;
}

enum { INFO, START_INFO, HOST_LOG, HOST_FILES, DEVICE_LOG = HOST_FILES, SAMPLE, DEVICE_FILES };
static const char *const file_names[] = {"info.json",     "start_info",  "host_start.log",
                                         "dev_start.log", "sample.json", NULL};

bool td_raw_is_setup_file(td_text name) {
    td_text unnumbered = name;
    if (td_text_is_digits(td_text_take_last(&unnumbered, '.'))) name = unnumbered;
    return td_text_is_among(name, file_names);
}

static int read_file(reading *self, int file, const char *path) {
    static td_json_visitor *const visitors[DEVICE_FILES] = {
        [INFO] = read_info, [START_INFO] = read_start, [SAMPLE] = read_sample};
    if (visitors[file]) return td_json_read_members(path, NULL, visitors[file], self, self->err);
    return read_log(path, file == HOST_LOG ? &self->host : &self->device, self->err);
}

static char *path_of(td_text collection, int64_t device, int file) {
    int size = (int)collection.size;
    if (device == TD_RAW_HOST)
        return sqlite3_mprintf("%.*s/host/%s", size, collection.data, file_names[file]);
    return sqlite3_mprintf(file == SAMPLE ? "%.*s/device_%lld/%s" : "%.*s/device_%lld/%s.%lld",
                           size, collection.data, (long long)device, file_names[file],
                           (long long)device);
}

static int read_files(reading *self, td_text collection) {
    int64_t device = self->setup->device;
    td_error missing = {TD_NO_OFFSET, ""};
    int rc = SQLITE_OK;
    for (int file = 0;
         rc == SQLITE_OK && file < (device == TD_RAW_HOST ? HOST_FILES : DEVICE_FILES); file++) {
        char *path = path_of(collection, device, file);
        if (!path) return SQLITE_NOMEM;
        const char *name = path + collection.size + 1;
        if (access(path, F_OK) != 0)
            td_error_set(&missing, TD_NO_OFFSET, "%s, %s", missing.message, name);
        else if ((rc = read_file(self, file, path)) != SQLITE_OK && rc != SQLITE_NOMEM)
            rc = td_fail(self->err, rc == TD_UNREADABLE ? rc : TD_DAMAGED,
                         "its %s is unreadable: %s", name, self->err->message);
        sqlite3_free(path);
    }
    if (rc != SQLITE_OK || !missing.message[0]) return rc;
    return td_fail(self->err, TD_UNREADABLE, "it lacks %s", missing.message + strlen(", "));
}

static int find_chip(reading *self) {
    td_raw_setup *setup = self->setup;
    for (const struct chip *chip = chips; chip < chips + TD_COUNT(chips); chip++) {
        if (chip->platform != self->platform) continue;
        setup->has_hwts = chip->has_hwts;
        setup->has_split_cores = chip->has_split_cores;
        setup->has_batches = !chip->lacks_batches && self->driver >= FIRST_DRIVER_WITH_BATCHES;
        return SQLITE_OK;
    }
    if (self->platform != TD_NO_INT)
        return td_fail(self->err, TD_DAMAGED,
                       "its chip, of platform_version %lld, is not covered; export it with msprof",
                       (long long)self->platform);
    if (setup->device == TD_RAW_HOST) return SQLITE_OK;
    return td_fail(self->err, TD_DAMAGED, "the info.json of device %lld has no platform_version",
                   (long long)setup->device);
}

static int fail_clock(const reading *self, const char *what) {
    char folder[TD_RAW_WORD] = "host";
    if (self->setup->device != TD_RAW_HOST)
        sqlite3_snprintf(sizeof folder, folder, "device_%lld", (long long)self->setup->device);
    return td_fail(self->err, TD_DAMAGED, "its folder %s has no usable %s", folder, what);
}

static int set_clock(reading *self) {
    td_raw_setup *setup = self->setup;
    bool is_host = setup->device == TD_RAW_HOST;
    if (self->begin_us < 0 || self->begin_us > 4 * TD_INT_LIMIT || self->begin_mono < 0)
        return fail_clock(self, "collectionTimeBegin and clockMonotonicRaw in start_info");
    setup->begin_ns = self->begin_us * 1000;
    /* Without a frequency, the host's stamps are monotonic nanoseconds already. */
    setup->clock = (td_raw_clock){setup->begin_ns, (uint64_t)self->begin_mono, 1000};
    if (is_host && self->host_mhz == 0) return SQLITE_OK;

    int64_t anchored = td_raw_time(&setup->clock, (uint64_t)self->host.mono);
    td_raw_clock counter = {anchored, 0, self->host_mhz > 0 ? self->host_mhz : 1000};
    if (anchored != TD_NO_INT) anchored = td_raw_time(&counter, (uint64_t)self->host.delay);
    int64_t tick = is_host ? self->host.tick : self->device.tick;
    if (self->host.mono < 0 || anchored == TD_NO_INT || tick < 0)
        return fail_clock(self, "clock_monotonic_raw and cntvct in its start logs");
    if (!is_host && self->device_mhz == 0) return fail_clock(self, "hwts_frequency in info.json");
    setup->clock =
        (td_raw_clock){anchored, (uint64_t)tick, is_host ? counter.mhz : self->device_mhz};
    return SQLITE_OK;
}

int td_raw_setup_read(td_raw_setup *setup, td_text collection, int64_t device, td_error *err) {
    *setup = (td_raw_setup){.device = device, .rank = TD_NO_INT, .pid = TD_NO_INT};
    reading self = {
        .setup = setup,
        .err = err,
        .platform = TD_NO_INT,
        .begin_us = TD_NO_INT,
        .begin_mono = TD_NO_INT,
        .host = {TD_NO_INT, TD_NO_INT, 0},
        .device = {TD_NO_INT, TD_NO_INT, 0},
    };
    int rc = read_files(&self, collection);
    if (rc == SQLITE_OK) rc = find_chip(&self);
    return rc == SQLITE_OK ? set_clock(&self) : rc;
}

/* Only the difference passes through a double, which could not hold a Unix time. */
static int64_t to_nanoseconds(const td_raw_clock *clock, uint64_t from, uint64_t to) {
    double ns = (double)(int64_t)(to - from) * 1000 / clock->mhz;
    return fabs(ns) < FARTHEST_NS ? llround(ns) : TD_NO_INT;
}

int64_t td_raw_time(const td_raw_clock *clock, uint64_t tick) {
    int64_t ns = to_nanoseconds(clock, clock->origin_tick, tick);
    return ns == TD_NO_INT ? ns : clock->origin_ns + ns;
}

int64_t td_raw_duration(const td_raw_clock *clock, uint64_t start, uint64_t end) {
    int64_t ns = to_nanoseconds(clock, start, end);
    return ns < 0 ? TD_NO_INT : ns;
}
