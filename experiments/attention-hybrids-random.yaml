# The better hybrid of Hassan et al. under their protocol: a random split, then augmentation.
data:
  source: kaggle

split:
  method: random

metric: accuracy

variants:
  svm:
  cnn-bigru-attention:
