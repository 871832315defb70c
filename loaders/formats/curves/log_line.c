#include "loaders/formats/curves/log_line.h"

#include "loaders/base/number.h"

enum {
    ESCAPE = 0x1b,
    LONGEST_NUMBER = 64,
    LONGEST_GAP = 1000, /* for a `*`; a progress bar has three bytes to a column */
};

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_one_of(char c, const char *choices) {
    return c != '\0' && strchr(choices, c);
}

static void drop(td_text *text, size_t size) {
    *text = td_text_between(text->data + size, td_text_end(*text));
}

static void drop_any(td_text *text, const char *choices) {
    while (text->size > 0 && is_one_of(text->data[0], choices))
        drop(text, 1);
}

static bool take_integer(td_text *text, int64_t *value) {
    td_text digits = {text->data, 0};
    while (digits.size < text->size && td_is_digit(text->data[digits.size]))
        digits.size++;
    drop(text, digits.size);
    return td_parse_digits(digits, value);
}

/* Takes what comes before `mark` off `rest`, and the mark too; or else all of it. */
static td_text take_until(td_text *rest, const char *mark) {
    const char *found = td_text_find(*rest, td_text_of(mark));
    td_text taken = found ? td_text_between(rest->data, found) : *rest;
    drop(rest, taken.size + (found ? strlen(mark) : 0));
    return taken;
}

td_text td_log_clean(td_text line, td_buffer *room) {
    if (!memchr(line.data, ESCAPE, line.size)) return line;
    room->size = 0;
    while (line.size > 0) {
        td_buffer_add(room, take_until(&line, "\x1b["));
        drop_any(&line, "0123456789;:?");
        if (line.size > 0) drop(&line, 1);
    }
    return td_buffer_text(room);
}

/* Heads */

typedef struct numbers {
    int64_t step, epoch, total;
} numbers;

/* Matches `head` up to its end or its `*`, and moves both past that. */
static bool match_plain(const char **head, td_text *text, numbers *found) {
    for (; **head && **head != '*'; ++*head) {
        int64_t other;
        bool fits = true;
        switch (**head) {
        case ' ':
            drop_any(text, " ");
            break;
        case '#':
            fits = take_integer(text, &found->step);
            break;
        case '@':
            fits = take_integer(text, &found->epoch);
            break;
        case '$':
            fits = take_integer(text, &found->total);
            break;
        case '~':
            fits = take_integer(text, &other);
            break;
        default:
            fits = td_text_cut_prefix(text, (char[]){**head, '\0'});
        }
        if (!fits) return false;
    }
    return true;
}

static bool match_head(const char *head, td_text *text, numbers *found) {
    if (!match_plain(&head, text, found)) return false;
    if (!*head) return true;
    for (size_t gap = 0; gap < text->size && gap < LONGEST_GAP; gap++) {
        const char *tail = head + 1;
        td_text rest = td_text_between(text->data + gap, td_text_end(*text));
        if (rest.data[0] != *tail || !match_plain(&tail, &rest, found)) continue;
        *text = rest;
        return true;
    }
    return false;
}

/* Where the first head is in `text`, which is moved past it. NULL if there is none. */
static const char *find_head(const char *head, td_text *text, numbers *found) {
    td_text first_word = {head, strcspn(head, " #@$~*")};
    td_text rest = *text;
    for (const char *at; (at = td_text_find(rest, first_word));) {
        bool is_in_word =
            is_letter(head[0]) && at > text->data && (is_letter(at[-1]) || is_one_of(at[-1], "_/"));
        td_text candidate = td_text_between(at, td_text_end(rest));
        *found = (numbers){TD_NO_INT, TD_NO_INT, TD_NO_INT};
        if (!is_in_word && match_head(head, &candidate, found)) {
            *text = candidate;
            return at;
        }
        rest = td_text_between(at + 1, td_text_end(rest));
    }
    return NULL;
}

static bool find_step(numbers found, int64_t *step) {
    *step = found.step;
    if (found.epoch == TD_NO_INT || found.epoch <= 1) return true;
    if (found.total > (TD_INT_LIMIT - found.step) / found.epoch) return false;
    *step += (found.epoch - 1) * found.total;
    return true;
}

/* Where spaces part the fields, they must begin right after the head. */
static bool begins_with_name(td_text fields) {
    td_text name = take_until(&fields, ":");
    return name.size > 0 && is_letter(name.data[0]) && !td_text_has(name, " ");
}

static bool match_dialect(const td_dialect *dialect, td_text text, td_log_line *line) {
    numbers found;
    td_text rest = text;
    if (!td_text_has(text, dialect->mark)) return false;
    const char *head = find_head(dialect->head, &rest, &found);
    if (!head) return false;
    *line = (td_log_line){.dialect = dialect,
                          .before = td_text_between(text.data, head),
                          .fields = rest,
                          .total = found.total};
    if (!find_step(found, &line->step)) return false;

    if (dialect->until) line->fields = take_until(&rest, dialect->until);
    rest = line->fields;
    const char *next =
        dialect->kind == TD_TRAINING_LINE ? find_head(dialect->head, &rest, &found) : NULL;
    if (next) line->fields = td_text_between(line->fields.data, next);
    line->after = td_text_between(td_text_end(line->fields), td_text_end(text));
    if (!dialect->needs) return true;
    return td_text_has(line->fields, dialect->needs) &&
           (dialect->separator || begins_with_name(line->fields));
}

bool td_log_match(td_text text, td_log_line *line) {
    for (size_t i = 0; i < td_dialect_count; i++)
        if (match_dialect(&td_dialects[i], text, line)) return true;
    return false;
}

/* Fields */

/* Python prints np.float64(0.5) and tensor(0.5, device='cuda:0'), and NumPy [0.5]. */
static void unwrap(td_text *text) {
    drop_any(text, " '\"[");
    const char *open = memchr(text->data, '(', text->size);
    if (open && is_letter(text->data[0])) drop(text, (size_t)(open + 1 - text->data));
    drop_any(text, " [");
}

/* The number at the start of `text`, without its thousands commas. */
static td_text take_number(td_text *text, char room[static LONGEST_NUMBER]) {
    size_t size = 0;
    bool is_word = false;
    for (char previous = '\0'; text->size > 0 && size < LONGEST_NUMBER; drop(text, 1)) {
        char c = text->data[0];
        bool precedes_digit = text->size > 1 && is_one_of(text->data[1], "0123456789+-");
        is_word |= is_letter(c) && (size == 0 || (size == 1 && is_one_of(previous, "+-")));
        if (c == ',' && precedes_digit && td_is_digit(previous)) continue;
        bool belongs = is_word
                           ? is_letter(c)
                           : td_is_digit(c) || c == '.' || (is_one_of(c, "eE") && precedes_digit) ||
                                 (is_one_of(c, "+-") && (!size || is_one_of(previous, "eE")));
        if (!belongs) break;
        room[size++] = previous = c;
    }
    return (td_text){room, size};
}

/* A unit may follow, as in "1742ms" or "0.20GiB(0.32%)". A date or "1d 2h" is no number. */
static bool is_unit(td_text rest) {
    for (size_t i = 0; i < rest.size && !is_one_of(rest.data[i], "()[]/,'\"|"); i++)
        if (td_is_digit(rest.data[i])) return rest.data[0] == ' ';
    return true;
}

static bool parse_value(td_text text, const char *file_end, double *value) {
    char room[LONGEST_NUMBER];
    unwrap(&text);
    td_text number = take_number(&text, room);
    bool may_be_cut = td_text_end(text) == file_end;
    drop_any(&text, may_be_cut ? "eE+-," : "");
    if (may_be_cut && text.size == 0) return false;
    return number.size < LONGEST_NUMBER && is_unit(text) && td_parse_statistic(number, value);
}

/* A name may have colons too. So may a value, within parentheses, or as a time of day does. */
static const char *find_colon(td_text field) {
    const char *colon = NULL;
    int depth = 0;
    for (const char *at = field.data; at < td_text_end(field); at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at != ':' || depth > 0) continue;
        colon = at;
        if (at + 1 < td_text_end(field) && at[1] == ' ') break;
    }
    return colon;
}

static td_text take_field(td_log_line *line) {
    td_text *rest = &line->fields;
    if (line->dialect->separator) return take_until(rest, line->dialect->separator);
    const char *start = rest->data;
    take_until(rest, ":");
    drop_any(rest, " ");
    return td_text_between(start, td_text_end(take_until(rest, " ")));
}

bool td_log_next_field(td_log_line *line, td_text *name, double *value) {
    while (line->fields.size > 0) {
        td_text field = take_field(line);
        const char *colon = find_colon(field);
        if (!colon) continue;
        *name = td_text_trim(td_text_between(field.data, colon));
        td_text_cut_prefix(name, "'");
        td_text_cut_suffix(name, "'");
        bool is_name = name->size > 0 && name->data[0] != '[' && !td_text_is_digits(*name);
        if (is_name &&
            parse_value(td_text_between(colon + 1, td_text_end(field)), line->file_end, value))
            return true;
    }
    return false;
}

/* Prefixes */

/* srun writes "55: ", and torchrun "[rank3]:" or "[default3]:". */
int64_t td_log_process(const td_log_line *line) {
    enum { MOST_OF_A_TASK = 1000 };
    static const char *const roles[] = {"[rank", "[default", "[Rank "};
    td_text rest = td_text_trim(line->before);
    int64_t task = 0;
    int64_t rank = 0;
    if (!take_integer(&rest, &task) || !td_text_starts_with(rest, ": ")) task = 0;
    for (size_t i = 0; i < TD_COUNT(roles) && rank == 0; i++) {
        rest = line->before;
        take_until(&rest, roles[i]);
        if (!take_integer(&rest, &rank)) rank = 0;
    }
    return task * MOST_OF_A_TASK + rank;
}

td_text td_log_time(const td_log_line *line) {
    static const char form[] = "0000-00-00 00:00:00";
    for (td_text rest = line->before; rest.size >= strlen(form); drop(&rest, 1)) {
        size_t i = 0;
        while (form[i] && (form[i] == '0' ? td_is_digit(rest.data[i]) : rest.data[i] == form[i]))
            i++;
        if (!form[i]) return (td_text){rest.data, i};
    }
    return TD_NO_TEXT;
}
