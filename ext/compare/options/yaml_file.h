/* Small YAML files, read whole. */
#ifndef TD_YAML_FILE_H
#define TD_YAML_FILE_H
#include "loaders/base/error.h"
#include "loaders/base/text.h"

#include <yaml.h>

typedef struct td_yaml {
    const char *path;
    yaml_document_t document;
    td_error *err;
} td_yaml;

/* Calls `read` with the root of the file, unless that is empty. Failures name the file. */
typedef int td_yaml_reader(td_yaml *file, const yaml_node_t *root, void *context);
int td_yaml_read(const char *path, td_yaml_reader *read, void *context, td_error *err);

/* Calls `visit` for each pair of what must be a mapping with text for keys. */
typedef int td_yaml_visitor(td_yaml *file, td_text key, const yaml_node_t *value, void *context);
int td_yaml_each_pair(td_yaml *file, const yaml_node_t *node, td_yaml_visitor *visit,
                      void *context);

/* The text of what must be a scalar. It lives as long as the file is being read. */
int td_yaml_text(td_yaml *file, const yaml_node_t *node, td_text *text);
/* The length of what must be a list. Nothing at all is an empty one. */
int td_yaml_length(td_yaml *file, const yaml_node_t *node, size_t *length);
const yaml_node_t *td_yaml_element(td_yaml *file, const yaml_node_t *list, size_t index);

/* Fails with "<path>, line <n>: <problem>". */
int td_yaml_reject(td_yaml *file, const yaml_node_t *node, const char *problem);

#endif
