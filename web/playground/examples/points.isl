# A set: the points of a triangle that lie on a lattice.
[n] -> { S[i, j] : 0 <= j <= i < n and (i + j) mod 2 = 0 }
