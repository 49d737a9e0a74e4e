# The ready model. `make ready-model` runs this and puts the result in the package.
# docs/ready.md is its card.
data:
  source: ready
  targets: [relevant, hazard, category, needs]

split:
  method: event
  validation_size: 0.04
  test_events:               # No setting was chosen on these.
    - 2012_guatemala_earthquake
    - 2013_australia_bushfire
    - 2013_la_airport_shootings
    - 2013_oklahoma_tornado
    - 2013_queensland_floods
    - messages-7             # An eighth of the messages, and of the written posts.
    - written-7

augment:
  factor: 1

variants:
  fast:
    filters: 128
    summed_filters: 64
    event_words: all
    event_dropout: 0.3
    perturbation: 0.2
    target_weights: &weights {needs: 10}
    teacher:
      posts: 200000
      transformer:
        preset: minilm
        max_tokens: 48
        epochs: 1
        batch_size: 32
        learning_rate: 0.00015
        class_weights: false
        target_weights: *weights

seeds: [42]

registry:
  enabled: false
