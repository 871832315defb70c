/* A kind of comparison, such as that of two dumps. Each has a row in the table of paths.c. */
#ifndef TD_COMPARE_KIND_H
#define TD_COMPARE_KIND_H
#include "ext/glue/command.h"
#include "ext/paths/path_database.h"

enum { TD_TARGET, TD_GOLDEN, TD_SIDES };

typedef struct td_comparison_kind {
    const char *name; /* the member "kind" of the result */
    /* Tells whether one side has what this kind compares. */
    int (*is_held_by)(td_path_database *side, bool *holds);
    /* Reads the call's options, loads what it needs of the sides, which are open, and compares
     * them. It adds its members to the JSON object in `call->result`, and ends that object. */
    int (*compare)(td_call *call, td_path_database sides[TD_SIDES]);
} td_comparison_kind;

extern const td_comparison_kind td_checkpoint_comparison;
extern const td_comparison_kind td_dump_comparison;
extern const td_comparison_kind td_run_comparison;
extern const td_comparison_kind td_profile_comparison;

#endif
