#include "engine/discovery/path_mtu.h"

#define STEP 4 /* RTPS messages are multiples of this */

/* Losses in a row before a larger size is ruled out, and before the size in use is given up. */
#define SEARCH_LOSSES 2
#define BLACK_HOLE_LOSSES 3

static void start_over(struct bora_path_mtu *mtu, uint16_t ceiling)
{
    *mtu = (struct bora_path_mtu){
        .size = BORA_BASE_DATAGRAM, .ceiling = ceiling, .too_large = ceiling + STEP};
}

void bora_path_mtu_limit(struct bora_path_mtu *mtu, uint16_t ceiling)
{
    if (!mtu->confirmed && ceiling != mtu->ceiling) {
        start_over(mtu, ceiling);
    } else if (ceiling != mtu->ceiling) {
        mtu->size = (uint16_t)bora_min(mtu->size, ceiling);
        mtu->ceiling = ceiling;
        mtu->too_large = ceiling + STEP;
    }
}

static bool is_found(const struct bora_path_mtu *mtu)
{
    return mtu->too_large <= mtu->size + STEP;
}

/* Tries the port's MTU first and then Ethernet's, the likeliest sizes, before a binary search. */
uint16_t bora_path_mtu_next(const struct bora_path_mtu *mtu)
{
    if (mtu->in_doubt)
        return mtu->size;
    if (mtu->too_narrow)
        return 0;
    if (is_found(mtu))
        return mtu->may_grow && mtu->size < mtu->ceiling ? mtu->size + STEP : 0;
    bool ceiling_in_doubt = mtu->too_large <= mtu->ceiling || mtu->losses;
    if (ceiling_in_doubt && mtu->size < BORA_ETHERNET_DATAGRAM &&
        BORA_ETHERNET_DATAGRAM < mtu->too_large)
        return BORA_ETHERNET_DATAGRAM;
    if (mtu->too_large > mtu->ceiling)
        return mtu->ceiling;
    if (mtu->size == BORA_ETHERNET_DATAGRAM)
        return mtu->size + STEP;
    return (mtu->size + mtu->too_large) / 2 / STEP * STEP;
}

void bora_path_mtu_passed(struct bora_path_mtu *mtu, uint16_t size)
{
    if (size < mtu->size || size > mtu->ceiling)
        return;
    if (size >= mtu->too_large || mtu->too_narrow) /* the path has grown */
        mtu->too_large = mtu->ceiling + STEP;
    mtu->may_grow &= size == mtu->size;
    mtu->size = size;
    mtu->confirmed = true;
    mtu->in_doubt = mtu->too_narrow = false;
    mtu->losses = 0;
}

void bora_path_mtu_lost(struct bora_path_mtu *mtu, uint16_t size)
{
    mtu->losses = size == mtu->lost_size ? mtu->losses + 1 : 1;
    mtu->lost_size = size;
    if (size == mtu->size) {
        if (mtu->losses >= BLACK_HOLE_LOSSES || mtu->too_narrow) {
            start_over(mtu, mtu->ceiling);
            mtu->too_narrow = size <= BORA_BASE_DATAGRAM;
        }
    } else if (size >= mtu->too_large) {
        mtu->may_grow = false;
        mtu->losses = 0;
    } else if (size > mtu->size && mtu->losses >= SEARCH_LOSSES) {
        mtu->too_large = size;
        mtu->losses = 0;
        mtu->may_grow = false;
        /* A late answer can be taken for a later probe's, so the result is probed once more. */
        mtu->in_doubt = is_found(mtu) || (!mtu->confirmed && size <= BORA_ETHERNET_DATAGRAM);
    }
}
