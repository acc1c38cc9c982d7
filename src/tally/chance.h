/*
 * Whether a difference between two counts could be chance.
 */
#pragma once

/*
 * Each of so many events is a hit with that probability. The chance of at least as many hits, or
 * of at most as many if they are fewer than is to be expected. Counts are rounded.
 */
double chance_of_hits(double hits, double events, double probability);
