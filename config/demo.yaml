# `make demo`: a model for DejaVu Sans, trained on lines rendered from the built-in text.
name: demo
render:
  text: [data/sample.txt]
  lines: 1500
  max_characters: 30
  shuffled_share: 0.85 # Few lines repeat, so the network must read and cannot recite.
  degradation: 0.7
train:
  epochs: 6
