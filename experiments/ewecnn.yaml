# The eight labels of Arathi and Sasikala, rebuilt from CrisisNLP, with their 64/16/20 split.
data:
  source: eight-labels

split:
  validation_size: 0.2

augment:
  factor: 1

folds:
  paper:
    split: {method: random}
  duplicate-aware:

variants:
  svm:
  ewecnn:
