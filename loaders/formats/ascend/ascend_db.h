/* The database export of Ascend's profilers. ascend_db.sql says what is read; this file turns the
 * rows of those queries into events, by the names of their columns. */
#ifndef TD_ASCEND_DB_H
#define TD_ASCEND_DB_H
#include "loaders/profile/profile.h"

td_profile_reader td_ascend_read_database;

#endif
