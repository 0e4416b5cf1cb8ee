# A schedule tree: diamond tiles.
domain: "[n] -> { S[t, i] : 0 <= t, i < n }"
child:
  schedule: "[{ S[t, i] -> [(floor((t + i) / 4))] },
              { S[t, i] -> [(floor((t - i) / 4))] }]"
  child:
    schedule: "[{ S[t, i] -> [(t)] }, { S[t, i] -> [(i)] }]"
