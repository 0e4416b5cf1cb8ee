/* Structures, arrays, variable lengths, and scalars with an address. */
struct cell {
  char tag;
  unsigned low : 5, high : 30;
  union { float speed; float copy; };
  double place[2];
};
double grid[4][5];

void members(int n, struct cell *cells) {
  for (int i = 0; i < n; i++)
    cells[i].place[1] = cells[i + 1].copy + grid[i][2];
}

void lengths(int n, int m, int k, float fixed[n][m], float changed[n][k]) {
  k = 0;
  for (int i = 0; i < n; i++)
    fixed[i][1] = changed[i][1];
}

int locals(int seed) {
  int *where = &seed;
  short table[2][2] = {{1, 2}, {seed}};
  return table[1][*where];
}
