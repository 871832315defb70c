/* Goes through one tensor, or through two of the same shape side by side, a few megabytes at a
 * time. One tensor comes in row-major order. Two come in whatever order reads both well: if one is
 * transposed, in square tiles. */
#ifndef TD_TILES_H
#define TD_TILES_H
#include "loaders/read/tensor/tensor.h"

typedef struct td_tile_axis {
    int64_t length, stride[2];
    int64_t edge, at; /* the length of a whole tile, and where the next one begins */
} td_tile_axis;

typedef struct td_tiles {
    size_t count;   /* the elements of the current tile */
    char *bytes[2]; /* those of each tensor, in this machine's byte order, padded to whole runs */

    const td_tensor *tensors[2];
    int axis_count;
    td_tile_axis axes[TD_MOST_AXES];
    bool is_done;
    char *window;
} td_tiles;

/* Whether the shapes are equal but for axes of length 1. */
bool td_shapes_agree(const td_tensor *a, const td_tensor *b);

/* `other` may be NULL; if not, its shape must agree. Call td_tiles_end whatever the result. */
int td_tiles_begin(td_tiles *tiles, const td_tensor *tensor, const td_tensor *other);
/* Returns SQLITE_ROW, SQLITE_DONE, or an error whose message names the file. The first call
 * checks the CRCs, where the files have them. */
int td_tiles_next(td_tiles *tiles, td_error *err);
/* Decodes a run of one side's numbers, from number `first` of the tile on, a multiple of TD_RUN.
 * Those past the end of the tile are 0. */
void td_tiles_decode(const td_tiles *tiles, int side, size_t first, double numbers[TD_RUN]);
void td_tiles_end(td_tiles *tiles);

#endif
