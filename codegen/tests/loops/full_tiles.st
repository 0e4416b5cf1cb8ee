# Full tiles are isolated and unrolled, and each tile is preceded by a copy.
domain: "[n] -> { S[i] : 0 <= i < n }"
child:
  schedule: "[{ S[i] -> [(floor(i/4))] }]"
  child:
    extension: "{ [t] -> Copy[t] }"
    child:
      sequence:
      - filter: "{ Copy[t] }"
      - filter: "{ S[i] }"
        child:
          schedule: "[{ S[i] -> [(i)] }]"
          options: "[n] -> { isolate[[t] -> [i]] : 4t + 3 < n; [isolate[] -> unroll[0]] }"
