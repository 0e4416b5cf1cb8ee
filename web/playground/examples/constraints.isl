# Schedule constraints: B reads what A wrote one row on.
domain: "[n] -> { A[i, j] : 0 <= i, j < n;
                  B[i, j] : 0 <= i, j < n - 1 }"
validity: "{ A[i, j] -> B[i - 1, j] }"
proximity: "{ A[i, j] -> B[i - 1, j] }"
