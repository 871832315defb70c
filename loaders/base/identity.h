/* What marks a SQLite file as trenddb's. */
#ifndef TD_IDENTITY_H
#define TD_IDENTITY_H

enum { TD_APPLICATION_ID = 0x54524E44 }; /* "TRND" */

#endif
