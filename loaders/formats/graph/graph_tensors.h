/* A step of a static graph that was dumped as tensors: a folder of files called
 * <op type>.<op name>.<task>.<stream>.<timestamp>.<input|output>.<slot>.<format>.<dtype>.npy.
 * A name that would be too long is replaced, and mapping.csv gives the real one. */
#ifndef TD_GRAPH_TENSORS_H
#define TD_GRAPH_TENSORS_H
#include "loaders/formats/format.h"

/* As td_format's is_of_folder. */
bool td_graph_tensors_include(const td_folder *listing, td_text name);
int td_graph_tensors_load(td_task *task);

#endif
