# The comparison of Hassan et al. on Kaggle's labelled file, with twins kept on one side.
data:
  source: kaggle

variants:
  naive-bayes:
  svm:
  logistic:
  cnn:
  lstm:
  cnn-lstm:
  cnn-bigru:
  cnn-lstm-attention:
  cnn-bigru-attention:
