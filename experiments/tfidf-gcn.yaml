# The three tasks of Nath et al. as one cascade, rebuilt from CrisisNLP and CrisisLex, with their
# ablation. The target `outcome` is the score from end to end.
data:
  source: cascade
  targets: [disaster, hazard, aid]
  cascade: [disaster, earthquake]

metric: accuracy

augment:
  factor: 1

folds:
  paper:
    split: {method: random}
  duplicate-aware:

variants:
  svm:
  tfidf-gcn:
  tfidf-only: {model: tfidf-gcn, features: tfidf}
  gcn-only: {model: tfidf-gcn, features: gcn}

ablations:
  tfidf-gcn: [tfidf-only, gcn-only]
