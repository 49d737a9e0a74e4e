# CrisisLex T6: the score on a random split, beside the score on each event when the model has
# learnt from the other five alone.
data:
  source: crisislex-t6

metric: accuracy

augment:
  factor: 1

folds:
  random:
    split: {method: random}
  duplicate-aware:
  unseen:
    each_event: true

variants:
  svm:
  cnn:

seeds: [42]
