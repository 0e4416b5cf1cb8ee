# A map is taken as dependences, and is scheduled and tiled.
[n] -> {
  S[t, i] -> S[t + 1, j] :
    0 <= t < n - 1 and 0 <= i, j < n and -1 <= j - i <= 1
}
