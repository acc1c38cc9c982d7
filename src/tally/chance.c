#include "tally/chance.h"

/* More events are scaled down to this, which only makes the chance greater. */
#define MOST_EVENTS 100000

/* The binomial terms are summed outwards from the largest, which counts as 1. */
double chance_of_hits(double hits, double events, double probability)
{
	double scale = events > MOST_EVENTS ? MOST_EVENTS / events : 1;
	int all = (int)(events * scale + 0.5), seen = (int)(hits * scale + 0.5);
	int mode = (int)(probability * (all + 1));
	double odds = probability / (1 - probability), total = 1, tail = 0, term = 1;

	if (probability <= 0 || probability >= 1 || seen == mode)
		return 1;
	for (int count = mode + 1; count <= all && term > 0; count++) {
		term *= odds * (all - count + 1) / count;
		total += term;
		tail += seen > mode && count >= seen ? term : 0;
	}
	term = 1;
	for (int count = mode - 1; count >= 0 && term > 0; count--) {
		term *= (count + 1) / (odds * (all - count));
		total += term;
		tail += seen < mode && count <= seen ? term : 0;
	}
	return tail / total;
}
