#include "ext/compat/msprof/analyze.h"

#include "ext/compat/msprof/output.h"
#include "ext/compat/msprof/queries/communication.sql.h"

static const struct rule {
    const char *name;
    const char *tables, *members; /* the SQL of its part of the database, and of its JSON file */
} rules[] = {
    {"communication", communication_tables_sql, communication_members_sql},
    {"communication_matrix", matrix_tables_sql, matrix_members_sql},
};

static const struct rule *find_rule(td_text name) {
    for (const struct rule *rule = rules; rule < rules + TD_COUNT(rules); rule++)
        if (td_text_is(td_text_trim(name), rule->name)) return rule;
    return NULL;
}

static bool is_wanted(const td_msprof *run, const struct rule *rule) {
    for (td_text rest = td_text_of(run->options.rule); rest.data;)
        if (find_rule(td_text_take_first(&rest, ',')) == rule) return true;
    return false;
}

int td_msprof_check_analyze(td_msprof *run) {
    static const char known[] = "the rules are communication and communication_matrix";
    td_msprof_options *options = &run->options;
    td_error *err = run->call->db.err;
    if (!options->rule) return td_fail(err, TD_MISUSE, "--rule is required; %s", known);
    for (td_text rest = td_text_of(options->rule); rest.data;) {
        td_text name = td_text_take_first(&rest, ',');
        if (!find_rule(name))
            return td_fail(err, TD_MISUSE, "unknown rule \"%.*s\"; %s", TD_QUOTE(name), known);
    }
    if (!options->type) options->type = "text";
    if (strcmp(options->type, "text") == 0 || strcmp(options->type, "db") == 0) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "unknown type \"%.200s\"; use text or db", options->type);
}

static int write_files(td_collection *collection) {
    td_msprof *run = collection->run;
    const char *script = "";
    int rc = SQLITE_OK;
    for (const struct rule *rule = rules;
         rc == SQLITE_OK && script && rule < rules + TD_COUNT(rules); rule++) {
        if (!is_wanted(run, rule)) continue;
        script = td_msprof_format(run, "%s%s", script, rule->tables);
        if (strcmp(run->options.type, "text") == 0)
            rc = td_collection_write(
                collection,
                td_msprof_format(run, "%s/analyze/%s.json", collection->path, rule->name),
                TD_JSON_MEMBERS, rule->members, NULL);
    }
    if (rc != SQLITE_OK) return rc;
    return td_collection_write_database(
        collection, td_msprof_format(run, "%s/analyze/communication_analyzer.db", collection->path),
        script);
}

int td_msprof_analyze(td_collection *collection) {
    int64_t has_any = 0;
    int rc = td_db_script(&collection->db, "%s", define_communication_sql);
    if (rc == SQLITE_OK)
        rc = td_db_select_int(&collection->db, "SELECT 1 FROM op_times", TD_EMPTY_TUPLE, &has_any);
    if (rc != SQLITE_OK) return rc;
    if (has_any == 1) return write_files(collection);
    return td_summary_note(&collection->run->summary, collection->path, TD_WARN_EMPTY,
                           "it has no communication to analyze");
}
