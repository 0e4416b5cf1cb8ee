// Heat in a rod. A tile that spans several time steps must lean,
// so that no arrow points into a tile that has run already.
void heat(int steps, int n, float u[2][n]) {
  for (int t = 0; t < steps; t++)
    for (int x = 1; x < n - 1; x++)
      u[(t + 1) % 2][x] = 0.5f * u[t % 2][x]
        + 0.25f * (u[t % 2][x - 1] + u[t % 2][x + 1]);
}
