# A two-statement stencil, skewed and tiled in time and space.
domain: "[t, n] -> { A[s, i] : 0 <= s < t and 0 < i < n; B[s, i] : 0 <= s < t and 0 < i < n }"
child:
  schedule: "[{ A[s, i] -> [(floor(s/8))]; B[s, i] -> [(floor(s/8))] }, { A[s, i] -> [(floor((2s + i)/32))]; B[s, i] -> [(floor((2s + i + 1)/32))] }]"
  permutable: 1
  child:
    mark: "tile"
    child:
      schedule: "[{ A[s, i] -> [(s)]; B[s, i] -> [(s)] }]"
      child:
        sequence:
        - filter: "{ A[s, i] }"
          child:
            schedule: "[{ A[s, i] -> [(i)] }]"
            coincident: [ 1 ]
        - filter: "{ B[s, i] }"
          child:
            schedule: "[{ B[s, i] -> [(i)] }]"
            coincident: [ 1 ]
