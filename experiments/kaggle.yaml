# The papers' systems on one duplicate-aware split of Kaggle's labelled file. The studies
# `attention-hybrids` and `transformers` have the rest, on the same split.
data:
  source: kaggle

metric: accuracy

augment:
  factor: 1

variants:
  svm:
  fast:
  decision-tree:
  tfidf-gcn:
  bert-cnn:
  ewecnn:
  social:
  minilm: {model: transformer, preset: minilm, epochs: 2}
