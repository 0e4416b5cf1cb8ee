// Edit distance. A cell needs its neighbours to the left
// and above, so neither loop can be vectorised. But the
// cells of a diagonal can. Edit this: the page follows.
static int min(int a, int b) { return a < b ? a : b; }

void distance(int n, int m, const char *s, const char *t,
              int cost[n + 1][m + 1]) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++) {
      int differ = s[i - 1] != t[j - 1];
      int swap = cost[i - 1][j - 1] + differ;
      int skip = min(cost[i - 1][j], cost[i][j - 1]) + 1;
      cost[i][j] = min(swap, skip);
    }
}
