/* msprobe's four kinds of mapping from the target's names to the golden's. Any may be combined. */
#ifndef TD_MAPPINGS_H
#define TD_MAPPINGS_H
#include "loaders/base/error.h"
#include "loaders/base/map.h"

/* A mapping is off, on with its built-in rules alone, or on with a user's file as well. */
typedef struct td_mapping_choice {
    bool is_on;
    const char *path;
} td_mapping_choice;

typedef struct td_api_rule {
    td_text golden_api;
    td_map places; /* ".input.0" to a td_text like it; if there are any, others have no match */
} td_api_rule;

typedef struct td_mappings {
    td_mapping_choice api, cell, data, layer;
    bool are_assumed; /* the first two are on although the user chose none */
    td_map apis;      /* "Mint.logical_or" to a td_api_rule */
    td_map cells;     /* a piece of a module's path and class to a td_text */
    td_map items;     /* a full name to a td_text */
    td_map classes;   /* a class to a td_map from the path of a child to a td_text */
} td_mappings;

/* Reads the files that the choices name. Call td_mappings_free whatever the result. */
int td_mappings_read(td_mappings *mappings, td_error *err);
void td_mappings_free(td_mappings *mappings);

#endif
