/* Turns the completed records of a profile into rows of its tables. */
#ifndef TD_EMIT_H
#define TD_EMIT_H
#include "loaders/profile/profile.h"

int td_emit(td_profile *profile);

#endif
