#include "ext/compare/options/mappings.h"

#include "ext/compare/options/yaml_file.h"
#include "loaders/base/buffer.h"

static int put_text(td_map *map, td_text key, td_text text) {
    td_text *value = td_map_put(map, key, sizeof *value);
    if (!value || !td_arena_keep(&map->arena, &text)) return SQLITE_NOMEM;
    *value = text;
    return SQLITE_OK;
}

static int add_rename(td_yaml *file, td_text key, const yaml_node_t *value, void *map) {
    td_text text = TD_NO_TEXT;
    int rc = td_yaml_text(file, value, &text);
    return rc == SQLITE_OK ? put_text(map, key, text) : rc;
}

static int read_renames(td_yaml *file, const yaml_node_t *root, void *map) {
    return td_yaml_each_pair(file, root, add_rename, map);
}

static int add_class(td_yaml *file, td_text name, const yaml_node_t *children, void *classes) {
    /* The root's class was called Cell in earlier releases. */
    td_map *map =
        td_map_put(classes, td_text_is(name, "Cell") ? td_text_of("TopLayer") : name, sizeof *map);
    return map ? read_renames(file, children, map) : SQLITE_NOMEM;
}

static int read_classes(td_yaml *file, const yaml_node_t *root, void *classes) {
    return td_yaml_each_pair(file, root, add_class, classes);
}

/* Each member of an API's rule comes twice, after "ms_" and after "pt_". */
enum { API, ARGS, OUTPUT, PARAMETERS, PARAMETERS_GRAD, MEMBERS };
static const struct {
    const char *name, *section;
} members[MEMBERS] = {{"api", NULL},
                      {"args", ".input."},
                      {"output", ".output."},
                      {"parameters", ".parameters."},
                      {"parameters_grad", "."}};

typedef struct rule_nodes {
    const yaml_node_t *target[MEMBERS], *golden[MEMBERS];
} rule_nodes;

static int note_member(td_yaml *file, td_text key, const yaml_node_t *value, void *context) {
    rule_nodes *nodes = context;
    bool is_target = td_text_cut_prefix(&key, "ms_");
    bool has_side = is_target || td_text_cut_prefix(&key, "pt_");
    if (td_text_is(key, "outputs")) key.size--; /* as msprobe's manual spells it */
    for (int i = 0; has_side && i < MEMBERS; i++) {
        if (!td_text_is(key, members[i].name)) continue;
        (is_target ? nodes->target : nodes->golden)[i] = value;
        return SQLITE_OK;
    }
    return td_yaml_reject(file, value,
                          "unknown member; ms_ or pt_ must be followed by api, args, output, "
                          "parameters or parameters_grad");
}

static int read_place(td_yaml *file, const yaml_node_t *list, size_t index, int member,
                      td_buffer *place) {
    td_text text = TD_NO_TEXT;
    int rc = td_yaml_text(file, td_yaml_element(file, list, index), &text);
    place->size = 0;
    td_buffer_add_string(place, members[member].section);
    td_buffer_add(place, text);
    return rc == SQLITE_OK ? td_buffer_status(place) : rc;
}

static int read_places(td_yaml *file, const rule_nodes *nodes, int member, td_map *places) {
    const yaml_node_t *target = nodes->target[member], *golden = nodes->golden[member];
    size_t count = 0, golden_count = 0;
    int rc = td_yaml_length(file, target, &count);
    if (rc == SQLITE_OK) rc = td_yaml_length(file, golden, &golden_count);
    if (rc == SQLITE_OK && count != golden_count)
        return td_yaml_reject(file, target ? target : golden,
                              "the ms_ and pt_ lists must be equally long");

    td_buffer from = {0}, to = {0};
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++) {
        rc = read_place(file, target, i, member, &from);
        if (rc == SQLITE_OK) rc = read_place(file, golden, i, member, &to);
        if (rc == SQLITE_OK) rc = put_text(places, td_buffer_text(&from), td_buffer_text(&to));
    }
    td_buffer_free(&from);
    td_buffer_free(&to);
    return rc;
}

static int read_api_rule(td_yaml *file, const yaml_node_t *node, td_map *apis) {
    rule_nodes nodes = {0};
    td_text api = TD_NO_TEXT, golden_api = TD_NO_TEXT;
    int rc = td_yaml_each_pair(file, node, note_member, &nodes);
    if (rc != SQLITE_OK) return rc;
    if (!nodes.target[API] || !nodes.golden[API])
        return td_yaml_reject(file, node, "ms_api and pt_api are required");
    rc = td_yaml_text(file, nodes.target[API], &api);
    if (rc == SQLITE_OK) rc = td_yaml_text(file, nodes.golden[API], &golden_api);
    if (rc != SQLITE_OK) return rc;

    td_api_rule *rule = td_map_put(apis, api, sizeof *rule);
    if (!rule || !td_arena_keep(&apis->arena, &golden_api)) return SQLITE_NOMEM;
    if (rule->golden_api.data) return td_yaml_reject(file, node, "this ms_api has a rule already");
    rule->golden_api = golden_api;
    for (int member = ARGS; rc == SQLITE_OK && member < MEMBERS; member++)
        rc = read_places(file, &nodes, member, &rule->places);
    return rc;
}

static int read_api_rules(td_yaml *file, const yaml_node_t *root, void *apis) {
    size_t count = 0;
    int rc = td_yaml_length(file, root, &count);
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++)
        rc = read_api_rule(file, td_yaml_element(file, root, i), apis);
    return rc;
}

static int read_file(td_mapping_choice choice, td_yaml_reader *read, td_map *map, td_error *err) {
    return choice.path ? td_yaml_read(choice.path, read, map, err) : SQLITE_OK;
}

int td_mappings_read(td_mappings *mappings, td_error *err) {
    int rc = read_file(mappings->api, read_api_rules, &mappings->apis, err);
    if (rc == SQLITE_OK) rc = read_file(mappings->cell, read_renames, &mappings->cells, err);
    if (rc == SQLITE_OK) rc = read_file(mappings->data, read_renames, &mappings->items, err);
    if (rc == SQLITE_OK) rc = read_file(mappings->layer, read_classes, &mappings->classes, err);
    return rc;
}

void td_mappings_free(td_mappings *mappings) {
    for (td_api_rule *rule = td_map_first(&mappings->apis); rule; rule = td_map_next(rule))
        td_map_free(&rule->places);
    for (td_map *map = td_map_first(&mappings->classes); map; map = td_map_next(map))
        td_map_free(map);
    td_map_free(&mappings->apis);
    td_map_free(&mappings->cells);
    td_map_free(&mappings->items);
    td_map_free(&mappings->classes);
}
