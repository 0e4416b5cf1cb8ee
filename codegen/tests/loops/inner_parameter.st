# The parameter `worker` exists only below the context node.
domain: "[n] -> { S[s, i] : 0 <= s < n and 0 <= i < n }"
child:
  schedule: "[{ S[s, i] -> [(s)] }]"
  child:
    mark: "launch"
    child:
      context: "[worker] -> { [s] : 0 <= worker < 4 }"
      child:
        filter: "[worker] -> { S[s, i] : i mod 4 = worker }"
        child:
          schedule: "[{ S[s, i] -> [(i)] }]"
