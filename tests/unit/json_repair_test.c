#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"
#include "tests/unit/support.h"

static td_buffer *account;

static int note_repairs(td_repair_kind kind, int64_t offset, int64_t count) {
    static const char *const names[TD_REPAIR_KINDS] = {"string", "word", "number", "syntax"};
    (void)offset;
    unit_printf(account, "(%lld %s) ", (long long)count, names[kind]);
    return SQLITE_OK;
}

static int write_member(void *out, td_json *json, const td_json_value *member) {
    (void)json;
    unit_printf(out, "%.*s=", TD_QUOTE(member->key));
    td_json_write_value(out, member);
    td_buffer_add_char(out, ' ');
    return SQLITE_OK;
}

/* Writes the repairs and then "key=value " for each member, and why one was not repaired. */
static void read_repaired(const char *path, td_buffer *out) {
    td_error err;
    td_meter meter = {.note_repairs = note_repairs};
    account = out;
    int rc = td_json_read_members(path, &meter, write_member, out, &err);
    const char *doubt = rc == TD_DAMAGED ? strstr(err.message, ", as ") : NULL;
    td_buffer_add_string(out, rc == SQLITE_OK ? "end" : rc == TD_CUT ? "cut" : "refused");
    if (doubt) td_buffer_add_string(out, doubt);
}

/* Cases are written with ' for " and | for \, so that they can be read. */
static td_buffer spelled_out(const char *text) {
    td_buffer out = {0};
    for (; *text; text++)
        td_buffer_add_bytes(&out, *text == '\'' ? "\"" : *text == '|' ? "\\" : text, 1);
    return out;
}

static void check_cases(const unit_reading *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        td_buffer contents = spelled_out(cases[i].contents);
        td_buffer expected = spelled_out(cases[i].account);
        CHECK_READING(read_repaired, td_buffer_text(&contents), td_buffer_string(&expected));
        td_buffer_free(&contents);
        td_buffer_free(&expected);
    }
}

TEST(strings_keep_what_was_written_without_escapes) {
    static const unit_reading cases[] = {
        {"{'e':{'n':'a|core|nn','m':'a|tb'}}", "(1 string) e={'n':'a||core||nn','m':'a|tb'} end"},
        {"{'e':{'n':'C:|temp|', 'p':1}}", "(1 string) e={'n':'C:||temp||','p':1} end"},
        {"{'e':{'n':'C:|users|'},'f':1}", "(1 string) e={'n':'C:||users||'} f=1 end"},
        {"{'e':{'n':'f('a', 'b')','p':1}}", "(1 string) e={'n':'f(|'a|', |'b|')','p':1} end"},
        {"{'e':{'n':'f('a', k=lambda x: x)'}}", "(1 string) e={'n':'f(|'a|', k=lambda x: x)'} end"},
        {"{'e':{'n':'if x == 'a': s.split(':')'}}",
         "(1 string) e={'n':'if x == |'a|': s.split(|':|')'} end"},
        {"{'e':{'n':'{'a': '', 'b': 'c'}', 'p':1}}",
         "(1 string) e={'n':'{|'a|': |'|', |'b|': |'c|'}','p':1} end"},
        {"{'e':{'n':'5' disk', 'p':1}}", "(1 string) e={'n':'5|' disk','p':1} end"},
        {"{'e':['File 'a.py', line 3', 'b']}", "(1 string) e=['File |'a.py|', line 3','b'] end"},
        {"{'e':{'\xe5\x89':'前\xff'}}", "(2 string) e={'\uFFFD\uFFFD':'前\uFFFD'} end"},
        {"{'a':'run '7' b','c':1}", "(1 string) a='run |'7|' b' c=1 end"},
    };
    check_cases(cases, TD_COUNT(cases));
}

TEST(words_commas_and_keys_are_repaired) {
    static const unit_reading cases[] = {
        {"{'e':[inf,-inf,-nan(ind),N/A,None,True,NaN]}",
         "(6 word) e=[9e999,-9e999,'NaN','N/A',null,true,'NaN'] end"},
        {"{'e':{'a':-3,5,'b':[4,2],'c':1,5e-3}}",
         "(2 number) e={'a':-3.5,'b':[4,2],'c':1.5e-3} end"},
        {"{'a':3,5,'b':1}", "(1 number) a=3.5 b=1 end"},
        {"{'e':{'a':'x', b':1,'c: 2, d:3}}", "(3 syntax) e={'a':'x','b':1,'c':2,'d':3} end"},
        {"{'e':{'a': ,'b':[1,],},}", "(3 syntax) e={'a':null,'b':[1]} (1 syntax) end"},
    };
    check_cases(cases, TD_COUNT(cases));
}

TEST(what_could_be_read_in_two_ways_is_refused) {
    static const unit_reading cases[] = {
        {"{'e':{'n':'a, 'p':1, 'q':'b'}}", "refused, as it is not clear where a string ends"},
        {"{'e':{'n':'a' 'p':1, 'q':'b'}}", "refused, as it is not clear where a string ends"},
        {"{'e':['5' disk', 'b']}", "refused, as it is not clear where a string ends"},
        {"{'e':['a' 'b']}", "refused, as two strings may lack a comma between them"},
        {"{'e':{'ph':'X','n':'a{'ph':'X','n':'b'},c','p':1}}",
         "refused, as another record begins inside a string"},
        {"{'e':{'a':1,234,567}}",
         "refused, as the commas of a number may part thousands or decimals"},
        {"{'e':{'a':1.234,5}}",
         "refused, as the commas of a number may part thousands or decimals"},
        {"{'e':['a'b', 'c', 'd'", "refused, as a string is never closed"},
        {"{'e':{'a':12abc}}", "refused"},
        {"{'a':12abc,'b':1}", "refused"},
        {"{'e':{'a':1 'b':2}}", "refused"},
    };
    check_cases(cases, TD_COUNT(cases));
    CHECK_READING(read_repaired, (td_text)TD_LITERAL("{\"e\":[\"a\0\0\0\0\0\0\0\0b\"]}"),
                  "refused, as a run of NUL bytes stands where text was lost");
}

static const char damaged[] =
    "{'a':{'n':'{'k': 'v', 'l': 1}|q', 'd':3,5, t':inf},'b':'x'y'z','c':1,5}";
static const char repaired[] = "(1 string) (1 word) (1 number) (1 syntax) "
                               "a={'n':'{|'k|': |'v|', |'l|': 1}||q','d':3.5,'t':9e999} "
                               "(1 string) b='x|'y|'z' (1 number) c=1.5 end";

TEST(repairs_do_not_depend_on_where_a_window_ends) {
    td_buffer text = {0};
    for (size_t inside = 0; inside <= sizeof damaged; inside++, text.size = 0) {
        unit_repeat(&text, " ", WINDOW - inside);
        td_buffer_add_string(&text, damaged);
        check_cases(&(unit_reading){td_buffer_string(&text), repaired}, 1);
    }
    td_buffer_free(&text);
}

TEST(file_that_stops_inside_a_damaged_record_is_cut) {
    td_buffer text = spelled_out(damaged);
    for (size_t size = 0; damaged[size] != '}' || damaged[size + 1] != ','; size++)
        CHECK_READING(read_repaired, ((td_text){text.data, size}), "cut");
    td_buffer_free(&text);
}

/* Were a look ahead repeated for each quote, these would not end. */
TEST(hostile_megabytes_are_judged) {
    static const char *const pieces[] = {"'", "', '", "|', ", "', a", "'} x", " '|'", "{'", "'   "};
    td_json_repair repair = {0};
    for (size_t i = 0; i < TD_COUNT(pieces); i++) {
        td_buffer piece = spelled_out(pieces[i]);
        td_buffer text = spelled_out("{'n':'[[");
        unit_repeat(&text, td_buffer_string(&piece), 1 << 19);
        size_t size = text.size;
        td_buffer_add_bytes(&text, (char[TD_INPUT_PADDING]){0}, TD_INPUT_PADDING);
        td_damaged_record record = {{text.data, size}, true, ']', true, NULL};
        int rc = td_json_repair_record(&repair, &record);
        CHECK(rc == TD_CUT || rc == TD_DAMAGED, "%s gives %d", pieces[i], rc);
        td_buffer_free(&piece);
        td_buffer_free(&text);
    }
    td_buffer_free(&repair.sound);
}
