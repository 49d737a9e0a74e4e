# The full-size encoders, on the split of the `kaggle` study. One seed and few epochs, so that a CPU
# can finish. With a GPU, remove `seeds`, `epochs` and `pretraining_posts`.
data:
  source: kaggle

metric: accuracy

augment:
  factor: 1

variants:
  svm:
  distilbert: {model: transformer, preset: distilbert, epochs: 2}
  bert-cnn-states: {model: bert-cnn, input: states}
  roberta: {model: transformer, preset: roberta, epochs: 1}
  bert: {model: transformer, preset: bert, epochs: 1}
  crisisbert-reconstruction:
    {model: transformer, preset: crisisbert-reconstruction, epochs: 2, pretraining_posts: 6000}

seeds: [42]
