/* Finds an onset in whatever the run has: its dumps, or else its monitor's files. */
#ifndef TD_ONSET_SEARCH_H
#define TD_ONSET_SEARCH_H
#include "ext/diagnose/onset.h"

td_onset_finder td_find_onset;

#endif
