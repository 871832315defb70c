/* Decides which leaves of one rank and step are the same thing in the two runs. */
#ifndef TD_PAIRING_H
#define TD_PAIRING_H
#include "ext/compare/pair/outline.h"

typedef struct td_pairing {
    td_outline target, golden; /* with their partners filled in */
    int32_t pairs;             /* of ops */
    bool was_aligned;
} td_pairing;

/* Between frameworks it may switch the built-in mappings on. Call td_pairing_free whatever the
 * result. */
int td_pairing_make(td_pairing *pairing, td_sequence *target, td_sequence *golden,
                    td_compare_options *options);
void td_pairing_free(td_pairing *pairing); /* leaves it zeroed */

#endif
