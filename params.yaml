# The study that `dvc repro` runs. Every value shown is the default, and an unknown key is an error.
# docs/settings.md has the rules; paths are relative to this folder.

name: default                # MLflow logs it in the experiment crisisflow-<name>

data:
  # A file (.csv, .tsv, .jsonl, .parquet, .xlsx), or one of: sample, kaggle, crisislex-t6,
  # crisislex-t26, messages, humaid, crisisnlp, covid.
  # The sample is model-written and model-labelled, so its scores are no evidence.
  source: sample
  columns:                   # for your own file
    text: text
    id: null                 # null: a column named id, or else the row number
    event: null              # null: a column named event, if there is one
    user: null               # null: a column named user, if there is one
    time: null               # needed to split by time
    split: null              # needed for an official split; holds train, validation or test
  # What to predict. []: your file's column `label`, or the corpus's first target. For example:
  #   - label                                      one label a post
  #   - {name: needs, separator: "|"}              several labels in one cell
  #   - {name: aid, columns: [water, food]}        one 0/1 column for each label
  #   - {name: kind, column: type, ignore: [unsure], rename: {quake: earthquake}}
  targets: []
  day_first: null            # true if 03/04/2025 is in April; null: tell from the dates

split:
  method: grouped            # grouped, event, user, time, official, or random (which leaks)
  test_size: 0.2             # share of all posts
  validation_size: 0.1       # share of the rest
  test_events: []            # for `event`; []: draw events up to about test_size
  similarity: 0.6            # posts that share this much of their words (Jaccard) are twins
  drop_twins: true           # event, user, time, official: drop twins of held-out posts
  seed: 42

augment:
  factor: 4                  # training size afterwards, originals included; 1: none
  methods: [synonym, deletion, swap]   # a post's variants take these in turn
  rate: 0.1                  # share of a post's words that an edit changes
  synonyms: neighbours       # neighbours (in the bundled word table) or wordnet
  wordnet_folder: /usr/share/wordnet   # holds index.noun, data.noun and the rest
  seed: 42

# A study runs every fold x variant x seed. Keep these three keys: dvc.yaml reads them.

folds:                       # each may change `split` and `augment`: {split: {method: event}}
  main: {}

variants:                    # a name, then settings; add `model: NAME` if the name is not a model's
  svm:
    c: 0.5                   # lower is more regularised
    ngrams: 2                # longest run of words that counts as a term
    max_terms: 200000        # the commonest terms are kept
    class_weights: true      # every class counts the same in the loss
    augmented: false         # whether to train on the augmented posts too

  cnn-bigru-attention:
    filters: 128             # of the convolution
    kernel_size: 3           # its width, in tokens
    units: 128               # of the GRU, in each direction
    word_dropout: 0.2        # share of a post's tokens hidden in training
    input_dropout: 0.5       # on the word vectors
    dropout: 0.5             # before the output
    max_tokens: 100          # the rest of a longer post is not read
    batch_size: 64
    learning_rate: 0.001     # of Adam
    averaging: 0.99          # momentum of the running average of weights that is kept; 0: none
    epochs: 20               # at most
    patience: 3              # stop after this many epochs with no better validation loss
    class_weights: true
    augmented: true
    train_vectors: false     # false: the word vectors stay frozen
    vectors:
      source: bundled        # bundled, file, word2vec or encoder
      path: null             # file: GloVe or word2vec text, or word2vec .bin
      max_words: 30000       # file: words kept beside those of the training posts
      width: 100             # word2vec, encoder
      algorithm: skip-gram   # word2vec: skip-gram or cbow
      window: 5              # word2vec: words of context on each side
      min_count: 2           # word2vec: rarer words get no vector
      epochs: 20             # word2vec
      encoder: sentence-transformers/all-MiniLM-L6-v2   # encoder: a Hugging Face name or a folder
      revision: null         # encoder: a branch, tag or commit; null: the newest

seeds: [42]                  # of training; the split has its own
