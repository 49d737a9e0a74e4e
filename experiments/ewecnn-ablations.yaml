# EWECNN with and without its lexicon and its gate, on messages that people gave several labels.
data:
  source: messages

split:
  validation_size: 0.2

augment:
  factor: 1

variants:
  svm:
  # With 3,000 posts and many rare labels, the default schedule stops while the loss still falls.
  ewecnn: &full {model: ewecnn, learning_rate: 0.006, epochs: 8}
  no-lexicon: {<<: *full, lexicon: false}
  no-gate: {<<: *full, gate: none}
  # Get this file from crisislex.org, or remove the variant here and below.
  emterms: {<<: *full, emterms: data/emterms/EMTerms.csv}

ablations:
  ewecnn: [no-lexicon, no-gate, emterms]

seeds: [42, 43, 44]
