domain: "{ A[i] : 0 <= i < 4; B[] }"
child:
  schedule: "[{ A[i] -> [(i)] }]"
