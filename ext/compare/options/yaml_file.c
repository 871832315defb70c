#include "ext/compare/options/yaml_file.h"

#include "loaders/base/path.h"

#include <stdio.h>
#include <sys/stat.h>

/* libyaml's tree takes many times the size of the text, and its time grows with the square of the
 * depth and of the number of anchors. */
enum { MOST_MEGABYTES = 16, MOST_NODES = 500000, DEEPEST_NESTING = 100, MOST_REFERENCES = 100 };

static int fail_at_line(const td_yaml *file, yaml_mark_t mark, const char *problem) {
    return td_fail(file->err, SQLITE_ERROR, "%s, line %zu: %s", file->path, mark.line + 1, problem);
}

int td_yaml_reject(td_yaml *file, const yaml_node_t *node, const char *problem) {
    return fail_at_line(file, node->start_mark, problem);
}

static bool is_nothing(const yaml_node_t *node) {
    static const char *const spellings[] = {"", "~", "null", NULL};
    return !node ||
           (node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            td_text_is_among(td_text_of((const char *)node->data.scalar.value), spellings));
}

int td_yaml_text(td_yaml *file, const yaml_node_t *node, td_text *text) {
    if (node->type != YAML_SCALAR_NODE || is_nothing(node))
        return td_yaml_reject(file, node, "a name was expected");
    *text = (td_text){(const char *)node->data.scalar.value, node->data.scalar.length};
    return SQLITE_OK;
}

int td_yaml_length(td_yaml *file, const yaml_node_t *node, size_t *length) {
    *length = 0;
    if (is_nothing(node)) return SQLITE_OK;
    if (node->type != YAML_SEQUENCE_NODE) return td_yaml_reject(file, node, "a list was expected");
    *length = (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    return SQLITE_OK;
}

const yaml_node_t *td_yaml_element(td_yaml *file, const yaml_node_t *list, size_t index) {
    return yaml_document_get_node(&file->document, list->data.sequence.items.start[index]);
}

int td_yaml_each_pair(td_yaml *file, const yaml_node_t *node, td_yaml_visitor *visit,
                      void *context) {
    if (is_nothing(node)) return SQLITE_OK;
    if (node->type != YAML_MAPPING_NODE)
        return td_yaml_reject(file, node, "lines of the form \"name: value\" were expected");
    int rc = SQLITE_OK;
    const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
    for (; rc == SQLITE_OK && pair < node->data.mapping.pairs.top; pair++) {
        td_text key = TD_NO_TEXT;
        rc = td_yaml_text(file, yaml_document_get_node(&file->document, pair->key), &key);
        if (rc == SQLITE_OK)
            rc = visit(file, key, yaml_document_get_node(&file->document, pair->value), context);
    }
    return rc;
}

static int explain(td_yaml *file, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR) return SQLITE_NOMEM;
    if (parser->error != YAML_READER_ERROR)
        return fail_at_line(file, parser->problem_mark, parser->problem);
    return td_fail(file->err, SQLITE_ERROR, "%s, byte %zu: %s", file->path, parser->problem_offset,
                   parser->problem);
}

static int load(td_yaml *file, yaml_parser_t *parser, yaml_document_t *document) {
    return yaml_parser_load(parser, document) ? SQLITE_OK : explain(file, parser);
}

typedef struct extent {
    int nodes, depth, references;
} extent;

static void measure(extent *size, const yaml_event_t *event) {
    yaml_event_type_t type = event->type;
    bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
    bool closes = type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
    size->depth += opens - closes;
    size->nodes += opens || type == YAML_SCALAR_EVENT;
    size->references += type == YAML_ALIAS_EVENT ||
                        (type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
                        (type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
                        (type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* The limit that has been passed, or NULL. */
static const char *excess(const extent *size) {
    if (size->nodes > MOST_NODES) return "there are more than 500000 values";
    if (size->depth > DEEPEST_NESTING) return "values are nested more than 100 deep";
    return size->references > MOST_REFERENCES ? "there are more than 100 anchors and aliases"
                                              : NULL;
}

/* Goes through the file without building its tree. */
static int check_limits(td_yaml *file, FILE *stream) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return SQLITE_NOMEM;
    yaml_parser_set_input_file(&parser, stream);
    extent size = {0};
    int rc = SQLITE_OK;
    for (bool is_over = false; rc == SQLITE_OK && !is_over;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) rc = explain(file, &parser);
        measure(&size, &event); /* which is empty after a failure */
        if (excess(&size)) rc = fail_at_line(file, event.start_mark, excess(&size));
        is_over = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    if (rc != SQLITE_OK || fseek(stream, 0, SEEK_SET) == 0) return rc;
    return td_fail_errno(file->err, SQLITE_ERROR, file->path);
}

static int check_end(td_yaml *file, yaml_parser_t *parser) {
    yaml_document_t next;
    int rc = load(file, parser, &next);
    if (rc != SQLITE_OK) return rc;
    const yaml_node_t *root = yaml_document_get_root_node(&next);
    if (!is_nothing(root)) rc = td_yaml_reject(file, root, "a second document begins");
    yaml_document_delete(&next);
    return rc;
}

static int parse(td_yaml *file, FILE *stream, td_yaml_reader *read, void *context) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return SQLITE_NOMEM;
    yaml_parser_set_input_file(&parser, stream);
    int rc = load(file, &parser, &file->document);
    if (rc == SQLITE_OK) {
        const yaml_node_t *root = yaml_document_get_root_node(&file->document);
        rc = check_end(file, &parser);
        if (rc == SQLITE_OK && root) rc = read(file, root, context);
        yaml_document_delete(&file->document);
    }
    yaml_parser_delete(&parser);
    return rc;
}

int td_yaml_read(const char *path, td_yaml_reader *read, void *context, td_error *err) {
    td_yaml file = {.path = path, .err = err};
    struct stat status;
    if (stat(path, &status) != 0) return td_fail_errno(err, SQLITE_ERROR, path);
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_MEGABYTES << 20)
        return td_fail(err, SQLITE_ERROR, "%s: a file of at most %d MB was expected", path,
                       MOST_MEGABYTES);
    FILE *stream = fopen(path, "rb");
    if (!stream) return td_fail_errno(err, SQLITE_ERROR, path);
    int rc = check_limits(&file, stream);
    if (rc == SQLITE_OK) rc = parse(&file, stream, read, context);
    (void)fclose(stream); /* it was only read */
    return rc;
}
