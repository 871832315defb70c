/* The stretches of steps that have NaN or infinity, each with its origin. */
#ifndef TD_EPISODE_H
#define TD_EPISODE_H
#include "ext/diagnose/onset.h"
#include "loaders/store/reading.h"

typedef struct td_episode {
    td_onset origin;
    int64_t last_step;
    int64_t steps;
    int64_t nan_steps;      /* those that began with a NaN, and not with an infinity */
    int64_t ranks;          /* that it reached */
    int64_t follower;       /* one of them that is not the origin's, or TD_NO_INT */
    bool is_only_gradients; /* activations, weights and moments stayed finite */
    bool is_over;           /* a clean step follows */
} td_episode;

typedef struct td_episodes {
    td_episode *items;
    size_t count, capacity;
    td_arena texts;
} td_episodes;

/* Adds them in order of time. */
int td_find_episodes(td_db *db, const td_scope *scope, td_episodes *found);

#endif
