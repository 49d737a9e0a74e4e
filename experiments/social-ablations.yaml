# SOCIAL's six configurations and its ablations, on a task that one word cannot solve: what kind of
# information a post holds, in a flood that the model has never seen.
data:
  source: floods

split:
  method: event
  test_events: [2013_Colorado_floods]
  validation_size: 0.1765

metric: accuracy

augment:
  factor: 1

variants:
  one-word: {model: decision-tree, max_depth: 1}
  svm:
  social:
  tfidf-cnn: {model: social, layers: cnn}
  tfidf-lstm: {model: social, layers: lstm}
  word2vec-cnn-lstm: {model: social, input: word2vec}
  word2vec-cnn: {model: social, input: word2vec, layers: cnn}
  word2vec-lstm: {model: social, input: word2vec, layers: lstm}
  no-lemmas: {model: social, lemmas: false}
  no-spelling: {model: social, spelling: false}
  reconstruction: {model: social, reconstruction: 0.1}

ablations:
  social: [tfidf-cnn, tfidf-lstm, word2vec-cnn-lstm, no-lemmas, no-spelling, reconstruction]

seeds: [42]
