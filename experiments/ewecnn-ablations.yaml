# EWECNN with and without its lexicon and its gate, on messages that people gave several labels.
data:
  source: messages

split:
  validation_size: 0.2

augment:
  factor: 1

variants:
  svm:
  ewecnn:
  no-lexicon: {model: ewecnn, lexicon: false}
  no-gate: {model: ewecnn, gate: none}
  # Get this file from crisislex.org, or remove the variant here and below.
  emterms: {model: ewecnn, emterms: data/emterms/EMTerms.csv}

ablations:
  ewecnn: [no-lexicon, no-gate, emterms]

seeds: [42, 43, 44]
