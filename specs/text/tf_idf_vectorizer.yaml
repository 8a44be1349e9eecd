name: TfIdfVectorizer
domain: ai.onnx
since: 9
doc: Counts the known n-grams in each row of tokens.
types: {T: [string, int64, int32]}
inputs: {x: T}
outputs: {y: float32}
attributes:
  mode: {type: string, choices: [TF, IDF, TFIDF], doc: "The count, the weight if it occurs at all, or their product."}
  min_gram_length: {type: int}
  max_gram_length: {type: int}
  max_skip_count: {type: int, doc: The most tokens that may lie between two of an n-gram.}
  ngram_counts: {type: ints, doc: "Where in the pool the 1-grams start, then the 2-grams, and so on."}
  ngram_indexes: {type: ints, doc: The column of y for each n-gram of the pool.}
  pool_int64s: {type: ints, default: []}
  pool_strings: {type: strings, default: []}
  weights: {type: floats, default: [], doc: One for each n-gram of the pool.}
handwritten: true
prepacks: []
examples:
  - attributes:
      {mode: TFIDF, min_gram_length: 1, max_gram_length: 2, max_skip_count: 1, ngram_counts: [0, 1], ngram_indexes: [0, 1],
       pool_strings: [a, a, b], weights: [0.5, 10]}
    inputs: {x: [a, a, b]}
    outputs: {y: [1, 20]}
  - types: {T: int64}
    attributes:
      {mode: TF, min_gram_length: 1, max_gram_length: 1, max_skip_count: 0, ngram_counts: [0], ngram_indexes: [1, 0],
       pool_int64s: [2, 3]}
    inputs: {x: [[2, 2], [3, 4]]}
    outputs: {y: [[0, 2], [1, 0]]}
