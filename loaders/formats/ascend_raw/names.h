/* The two dictionaries, of lines like "<hash>:<name>" and "<level>_<type>:<name>". */
#ifndef TD_RAW_NAMES_H
#define TD_RAW_NAMES_H
#include "loaders/formats/ascend_raw/decoder.h"

/* For a number that is not listed, td_raw_find_hash gives TD_NO_TEXT, and the others its digits. */
void td_raw_read_names(td_raw *raw);
td_text td_raw_find_hash(td_raw *raw, uint64_t hash);
td_text td_raw_hash_name(td_raw *raw, uint64_t hash);
td_text td_raw_type_name(td_raw *raw, uint64_t level, uint64_t type);

#endif
