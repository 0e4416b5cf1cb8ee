domain: "[n] -> { S[i, j] : 0 <= i, j < n }"
validity: "{ S[i, j] -> S[i + 1, j - 1] }"
proximity: "{ S[i, j] -> S[i, j + 1] }"
