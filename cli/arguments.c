#include "cli/arguments.h"

#include "cli/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HELP_COLUMN = 26, WANTS_HELP = -1, LONGEST_COMPLAINT = 8192 };

static const td_flag json_flag = {"json", TD_SWITCH, .help = "print the result as JSON"};

typedef struct parser {
    const td_command *command;
    td_arguments *arguments;
    char **next;          /* ends with NULL, as argv does */
    const char *attached; /* what followed "=" in the current flag */
} parser;

int td_complain(int status, const char *format, ...) {
    char message[LONGEST_COMPLAINT];
    va_list values;
    va_start(values, format);
    if (vsnprintf(message, sizeof message, format, values) < 0) message[0] = '\0';
    va_end(values);
    fputs("trenddb: ", stderr);
    td_print_text(stderr, message);
    fputc('\n', stderr);
    return status;
}

int td_out_of_memory(void) {
    return td_complain(TD_EXIT_FAILED, "out of memory");
}

static void print_flag(const td_flag *flag) {
    int width = flag->alias ? printf("  -%s, ", flag->alias) : printf("  ");
    width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", flag->help);
}

static int print_help(const td_command *command) {
    printf("usage: trenddb %s %s [FLAG]...\n%s\n\n", command->name, command->synopsis,
           command->purpose);
    for (const td_flag *flag = command->flags; flag->name; flag++)
        if (flag->help) print_flag(flag);
    print_flag(&json_flag);
    return TD_EXIT_DONE;
}

/* Hyphens and underscores are the same: msprobe's flags have the one, and ours the other. */
static bool is_name(const char *word, size_t size, const char *name) {
    for (size_t i = 0; i < size; i++)
        if (word[i] != name[i] && !(name[i] && strchr("-_", word[i]) && strchr("-_", name[i])))
            return false;
    return !name[size];
}

static const td_flag *find_flag(const td_command *command, const char *word, size_t size) {
    for (const td_flag *flag = command->flags; flag->name; flag++) {
        bool is_long = word[1] == '-' && is_name(word + 2, size - 2, flag->name);
        if (is_long || (flag->alias && is_name(word + 1, size - 1, flag->alias))) return flag;
    }
    return NULL;
}

static const char *take_word(parser *state) {
    const char *word = state->attached;
    state->attached = NULL;
    if (word || !*state->next || strncmp(*state->next, "--", 2) == 0) return word;
    return *state->next++;
}

static int add_to_list(cJSON *options, const char *name, const char *word) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(options, name);
    if (!list) list = cJSON_AddArrayToObject(options, name);
    return list && cJSON_AddItemToArray(list, cJSON_CreateString(word)) ? TD_EXIT_DONE
                                                                        : td_out_of_memory();
}

static int add_value(cJSON *options, const td_flag *flag, const char *word) {
    char *end = NULL;
    const cJSON *added = NULL;
    switch (flag->kind) {
    case TD_NUMBER:
        added = cJSON_AddNumberToObject(options, flag->name, (double)strtoll(word, &end, 10));
        if (end == word || *end)
            return td_complain(TD_EXIT_USAGE, "--%s takes a whole number, not \"%s\"", flag->name,
                               word);
        break;
    case TD_TRUTH:
        if (strcasecmp(word, "true") != 0 && strcasecmp(word, "false") != 0)
            return td_complain(TD_EXIT_USAGE, "--%s takes true or false, not \"%s\"", flag->name,
                               word);
        added = cJSON_AddBoolToObject(options, flag->name, strcasecmp(word, "true") == 0);
        break;
    case TD_WORD:
    case TD_SWITCH_OR_YAML:
        added = cJSON_AddStringToObject(options, flag->name, word);
        break;
    default:
        return add_to_list(options, flag->name, word);
    }
    return added ? TD_EXIT_DONE : td_out_of_memory();
}

static bool is_yaml_next(const parser *state) {
    const char *ending = *state->next ? strrchr(*state->next, '.') : NULL;
    return state->attached || (ending && **state->next != '-' &&
                               (strcmp(ending, ".yaml") == 0 || strcmp(ending, ".yml") == 0));
}

static int read_on_off(parser *state, const td_flag *flag) {
    const char *word = state->attached ? take_word(state) : "on";
    if (strcmp(word, "off") == 0) return TD_EXIT_DONE;
    if (strcmp(word, "on") != 0)
        return td_complain(TD_EXIT_USAGE, "--%s takes on or off", flag->name);
    return cJSON_AddTrueToObject(state->arguments->options, flag->name) ? TD_EXIT_DONE
                                                                        : td_out_of_memory();
}

static int read_values(parser *state, const td_flag *flag) {
    cJSON *options = state->arguments->options;
    if (flag->kind != TD_WORDS && cJSON_GetObjectItemCaseSensitive(options, flag->name))
        return td_complain(TD_EXIT_USAGE, "--%s is given twice", flag->name);
    if (flag->kind == TD_ON_OFF) return read_on_off(state, flag);
    if (flag->kind == TD_SWITCH || (flag->kind == TD_SWITCH_OR_YAML && !is_yaml_next(state))) {
        if (state->attached) return td_complain(TD_EXIT_USAGE, "--%s takes no value", flag->name);
        return cJSON_AddTrueToObject(options, flag->name) ? TD_EXIT_DONE : td_out_of_memory();
    }
    int status = TD_EXIT_DONE;
    for (int left = flag->kind == TD_PAIR ? 2 : 1; status == TD_EXIT_DONE && left > 0; left--) {
        const char *word = take_word(state);
        if (!word) return td_complain(TD_EXIT_USAGE, "--%s needs %s", flag->name, flag->value);
        status = add_value(options, flag, word);
    }
    return status;
}

static int read_flag(parser *state, const char *word) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) return WANTS_HELP;
    if (strcmp(word, "--json") == 0) {
        state->arguments->wants_json = true;
        return TD_EXIT_DONE;
    }
    size_t size = strcspn(word, "=");
    state->attached = word[size] ? word + size + 1 : NULL;
    const td_flag *flag = find_flag(state->command, word, size);
    if (flag) return read_values(state, flag);
    return td_complain(TD_EXIT_USAGE, "unknown option %.*s; see trenddb %s --help", (int)size, word,
                       state->command->name);
}

static int parse(parser *state) {
    const td_command *command = state->command;
    cJSON *operands = state->arguments->operands;
    bool flags_ended = false;
    int status = TD_EXIT_DONE;
    while (status == TD_EXIT_DONE && *state->next) {
        const char *word = *state->next++;
        if (!flags_ended && strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && word[0] == '-' && word[1])
            status = read_flag(state, word);
        else if (!cJSON_AddItemToArray(operands, cJSON_CreateString(word)))
            status = td_out_of_memory();
    }
    int count = cJSON_GetArraySize(operands);
    if (status != TD_EXIT_DONE) return status;
    if (count >= command->least_operands && count <= command->most_operands) return TD_EXIT_DONE;
    return td_complain(TD_EXIT_USAGE, "too %s arguments; usage: trenddb %s %s",
                       count < command->least_operands ? "few" : "many", command->name,
                       command->synopsis);
}

int td_command_run(const td_command *command, char **words) {
    td_arguments arguments = {cJSON_CreateObject(), cJSON_CreateArray(), false};
    parser state = {command, &arguments, words, NULL};
    int status = arguments.options && arguments.operands ? parse(&state) : td_out_of_memory();
    if (status == WANTS_HELP)
        status = print_help(command);
    else if (status == TD_EXIT_DONE)
        status = command->run(&arguments);
    cJSON_Delete(arguments.options);
    cJSON_Delete(arguments.operands);
    return status;
}

const char *td_operand(const td_arguments *arguments, int index) {
    return cJSON_GetStringValue(cJSON_GetArrayItem(arguments->operands, index));
}

bool td_require_flag(td_arguments *arguments, const char *name) {
    cJSON *word = cJSON_DetachItemFromObjectCaseSensitive(arguments->options, name);
    if (word) return cJSON_AddItemToArray(arguments->operands, word);
    td_complain(TD_EXIT_USAGE, "--%s is required", name);
    return false;
}

bool td_add_more_paths(td_arguments *arguments) {
    cJSON *more = cJSON_AddArrayToObject(arguments->options, "more_paths");
    while (more && td_operand(arguments, 2))
        cJSON_AddItemToArray(more, cJSON_DetachItemFromArray(arguments->operands, 2));
    return more != NULL;
}
