# Table 2 of Dharrao et al. under their protocol, a random split of Kaggle's labelled file: the
# baselines, four optimisers on a plain CNN, and the CNN over BERT before and after a random search.
data:
  source: kaggle

split:
  method: random

metric: accuracy

augment:
  factor: 1

variants:
  svm:
  logistic:
  decision-tree:
  # Each optimiser has Keras's own default learning rate.
  cnn-rmsprop: &plain
    {model: cnn, optimizer: rmsprop, filters: 32, batch_size: 32, epochs: 10, word_dropout: 0,
     input_dropout: 0}
  cnn-adam: {<<: *plain, optimizer: adam}
  cnn-sgd: {<<: *plain, optimizer: sgd, learning_rate: 0.01}
  cnn-adagrad: {<<: *plain, optimizer: adagrad}
  bert-cnn:
  bert-cnn-searched: {model: bert-cnn, tune: {trials: 6, sampler: random}}

ablations:
  cnn-rmsprop: [cnn-adam, cnn-sgd, cnn-adagrad]
