// SPDX-License-Identifier: GPL-2.0 OR MIT
// Scores the best local alignment of a query with each sequence in a database.
// range: 4096 in 64
// arguments: uchar[32]<20 uchar[393216]<20 int[4096]<65 int[400]<12 out:int[4096] int=4

#define QUERY_LENGTH 32
#define SHORTEST     32
#define LONGEST	     96
#define LETTERS	     20
#define SCORE_BIAS   7

__kernel void protein_align(__constant uchar *query, __global const uchar *database,
			    __global const int *extra_length, __global const int *substitution,
			    __global int *scores, int gap)
{
	int id = get_global_id(0);
	int length = SHORTEST + extra_length[id];
	int row[QUERY_LENGTH] = { 0 };
	int best = 0;

	for (int i = 0; i < length; i++) {
		int letter = database[id * LONGEST + i];
		int diagonal = 0, left = 0;

		for (int j = 0; j < QUERY_LENGTH; j++) {
			int match = substitution[letter * LETTERS + query[j]] - SCORE_BIAS;
			int score = max(diagonal + match, max(left, row[j]) - gap);

			diagonal = row[j];
			left = max(score, 0);
			row[j] = left;
			best = max(best, left);
		}
	}
	scores[id] = best;
}
