# Every setting with its default; `null` leaves the choice to lstmcore. `snakemake` reads this file.
# `lstmcore train --config FILE` and `snakemake --configfile FILE` read a copy that need only hold
# what you change. `make config` writes this file anew, with the defaults.

# Folders or files of lines or pages with their transcriptions.
ground_truth: []
# The model's name, as in `tesseract -l NAME`.
name: model
# Everything is written to <output>/<name>.
output: results
# Improve this model: a .traineddata, a checkpoint, a language as eng, or auto.
start_model: null
# Lines that are only scored, once training has ended.
test_data: []
# Line images, page scans or PDFs without text, to learn from as well.
untranscribed: []
# A first model, soon: what is unset gives a smaller network and a short run.
train.quick: false
# Passes over the training lines in all; unset suits the amount of data.
train.epochs: null
# Replacements in all transcriptions, as in {'’': "'", 'ﬁ': fi}.
data.replace: {}
# Leave out these lines, files or folders. * and ? are wildcards.
data.exclude_names: []
# UTF-8 text files to render.
render.text: []
# TrueType or OpenType files. Unset: DejaVu Sans.
render.fonts: []

# --------------------------------------------------------------------------------------------------
# Advanced: most runs need nothing below this line.
# --------------------------------------------------------------------------------------------------

# Lines that choose the model. By default, a share of ground_truth.
validation_data: []
# Seeds all random choices.
seed: 0
# One run per combination, as in {seed: [0, 1], train.epochs: [5, 10]}.
sweep: {}
# Cross-validate: one run per fold of the lines.
folds: null

# How lines are read, checked and split.
data:
  # Set data.replace and data.exclude_names at the top.
  # Share of ground_truth to hold out. Unset: 0.2 of few lines, 0.08 of many.
  validation_share: null
  # What stays together in the split: line, text, page or folder.
  split_by: line
  # Stop if more than this share of the lines is unusable.
  max_rejected_share: 0.1
  # Train on images that are also validation or test lines.
  keep_overlap: false
  # Use a line as often as it is given, not once.
  keep_copies: false
  # The heading or number of the column that holds a table's text.
  text_column: null
  # Leave out lines whose text contains one of these, such as '~~~'.
  exclude_texts: []
  # Leave out lines in whose text one of these regular expressions is found.
  exclude_patterns: []
  # A table of lines to correct or exclude. Unset: the run's corrections.tsv.
  corrections: null
  # Cut lines out of pages by polygon, or by the box around it.
  cut: polygon
  # Train for Tesseract's turning light text round; off learns it as given.
  invert: true
  # Turn tall lines to the left. Unset: if start_model has _vert in its name.
  vertical: null
  # Megabytes of decoded images kept in memory.
  cache_mb: 400

# Whole pages: aligning plain text with their lines, and scoring them.
pages:
  # Ends a line that divides a word; '' if none does. Unset: the text's own.
  hyphen: null
  # Fine-tune briefly on the aligned lines, and then align again.
  realign: true
  # Score at most so many whole validation pages, and test pages.
  scored: 12

# Lines made from fonts and text, to train on alone or beside scans.
render:
  # Set render.text and render.fonts at the top.
  # Patterns of random text, such as '#{5},#{3} m³'; # is any digit.
  patterns: []
  # How many images. Unset: each line of text once per font, 1000 per pattern.
  lines: null
  # Longer lines of text are wrapped to this length.
  max_characters: 60
  # Share of the lines of text that are made of random words of it.
  shuffled_share: 0.0
  # Font size in pixels; each line varies it.
  size: 40
  # Blur, noise and the like: 0 is clean, 1 a scan, 2 a poor one.
  degradation: 1.0

# The layers to train.
network:
  # VGSL spec; unset: the start model's layers, or else [1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96
  # Lfx192 O1c1].
  spec: null

# What the first model takes from the start model, from a starter file and from word lists.
finetune:
  # The .traineddata that belongs to an lstmtraining checkpoint given as start.
  starter: null
  # Drop the start model's characters that the ground truth does not use.
  only_data_characters: false
  # Rendered lines of the start model's language for each of yours; 0 may forget.
  rehearsal: 0.25
  # More fonts for those lines; the bundled ones lack Indic and Asian scripts.
  rehearsal_fonts: []
  # A .traineddata whose alphabet, codes and dictionaries are used as they are.
  alphabet_from: null
  # Keep the start model's layers 0 to this one and add network.spec after them.
  append_index: null
  # Layers that training leaves alone, numbered as by `lstmcore inspect`.
  freeze: []
  # Words for the dictionary, one a line.
  word_list: null
  # Number patterns, one a line; a space or a digit stands for any digit.
  number_list: null
  # Punctuation patterns, one a line; a space stands for the word.
  punctuation_list: null

# Length, optimiser, regularisation and self-correction of a run.
train:
  # Set train.quick and train.epochs at the top.
  # Stop early once the training BCER (%) is this low.
  target_error_rate: null
  # Peak rate; unset is lower when fine-tuning.
  learning_rate: null
  # muon (on the LSTM matrices, with Adam elsewhere), adam or sgd.
  optimizer: muon
  # Momentum of Adam and SGD.
  momentum: 0.9
  # Decay of Adam's second moment.
  adam_beta: 0.99
  # Nesterov momentum of Muon.
  muon_momentum: 0.9
  # Muon's rate as a multiple of the learning rate; unset suits the run.
  muon_rate_factor: null
  # Adam's rate in the output layer, as such a multiple.
  output_rate_factor: 3.0
  # Minibatches over which the rate rises to its peak.
  warmup_steps: 50
  # Last share of the run, over which the rate falls to 0; unset suits the run.
  decay_share: null
  # Decoupled weight decay; unset suits the run.
  weight_decay: null
  # Limit on the norm of the mean gradient; 0 is off.
  clip_norm: 30.0
  # Dropout before the output; unset suits the length.
  dropout: null
  # Strength of the distortions after stage 0; 0 is off, unset suits the length.
  augmentation: null
  # Share of lines that are spliced from pieces of others; unset suits the data.
  splicing: null
  # Count large errors less, as the text may be wrong; unset is for longer runs.
  robust_loss: null
  # End by training on the held-out share too; unset is for small sets.
  finish_on_all_lines: null
  # Limit on the norm of one layer's step; 0 is off, unset suits each layer.
  max_change: null
  # Limit on the norm of the whole step; 0 is off, unset suits the network.
  max_change_global: null
  # Operands of large products; int16 is faster on x86.
  precision: int16
  # Variance that learning from a draw of the frames may add; 0 takes them all.
  frame_sampling: 0.03
  # Training BCER (%) at which stage 0 ends.
  transition_error: 10.0
  # Share of the run after which stage 0 ends regardless.
  transition_share: 0.3
  # Lines between reviews of progress.
  review_lines: 200
  # Lines that the rolling error rates cover.
  error_window: 1000
  # Most validation lines that are read during training.
  validation_lines: 400
  # Best checkpoints that are kept, compared and averaged.
  keep_checkpoints: 4
  # Seconds between rolling checkpoints.
  checkpoint_seconds: 15.0
  # Roll back, restart or race a sub-trainer when training goes bad.
  self_correction: true
  # A correction slows only the layers whose updates alternate.
  per_layer_rates: true
  # Points of BCER above the best that cause a rollback.
  divergence_margin: 50.0
  # Lines without a new best before a sub-trainer may start.
  stall_lines: 8000
  # A stall needs a BCER this many points above one and a half times the best.
  stall_margin: 1.0
  # Lines without learning before a restart at a lower rate.
  restart_lines: 10000
  # Perfectly read lines skipped for each one that is trained on.
  perfect_sample_delay: 0
  # Turn half the lines upside down.
  randomly_rotate: false
  # Lines between debug texts and pictures; 0 is off, -1 logs each line's texts.
  debug_interval: 0

# Further stages in which the model learns from its own drafts of the untranscribed lines.
teaching:
  # Times that the lines are drafted anew.
  rounds: 4
  # Share of the drafts that is trained on, the surest first.
  kept_share: 0.7

# How training lines are grouped into minibatches.
merge:
  # Lines per minibatch, as Kaldi's rules such as 1:16; unset suits the length.
  minibatch_size: null
  # Lines are shuffled, read source after source, or one from each source in turn.
  order: shuffled
  # Relative range of the widths that may share a minibatch.
  ladder_step: 0.2
  # Lines of a minibatch that one core takes at a time.
  lines_per_task: 4
  # From scratch, this many lines of the first epoch run from short to long.
  short_lines_first: 4000
  # From scratch, this many short lines come first, in minibatches of 4.
  opening_lines: 1000

# Rounds of worker jobs and a merge, which replace the last training stage.
distribute:
  # Jobs that share the epochs; 1 trains in one job.
  workers: 1
  # Times the workers are merged.
  rounds: 30
  # How the workers' weights are merged.
  method: average
  # Momentum between rounds; unset is 1 - 1/workers.
  block_momentum: null
  # Rate of the step that block momentum takes each round.
  block_rate: 1.0

# Which passes rewrite the plan. Equality and hashing cover all twenty fields.
optimization:
  # False runs the naive plan; the window and looping still apply.
  optimize: true
  # Sum a recurrent weight gradient in one product, not one per step.
  consolidate_model_update: true
  # Let activations and gates overwrite their inputs.
  propagate_in_place: true
  # Let derivatives overwrite what they are made from.
  backprop_in_place: true
  # Turn a gather of consecutive rows into a block add.
  optimize_row_ops: true
  # Split a gather from two sources into two gathers.
  split_row_ops: true
  # Grow a buffer by a step where that lets a copy merge.
  extend_matrices: true
  # Let the first sum into a zeroed buffer overwrite it.
  convert_addition: true
  # Give a copy's two sides one storage and drop it.
  remove_assignments: true
  # A merge may make the result a view of the source.
  allow_left_merge: true
  # A merge may make the source a view of the result.
  allow_right_merge: true
  # Do not zero what is overwritten before it is read.
  initialize_undefined: true
  # Hold a buffer only from its first to its last use.
  move_sizing_commands: true
  # Reuse the memory of buffers that are dead.
  allocate_from_other: true
  # Derivatives before this frame count as zero.
  min_deriv_time: -2147483648
  # Derivatives after this frame count as zero.
  max_deriv_time: 2147483647
  # If set, replaces max_deriv_time by the last padded frame plus this value.
  max_deriv_time_relative: 2147483647
  # Trim the rows without a source from a gather's ends.
  snip_row_ops: true
  # 1 keeps no full-size map for the backward pass; 2 also keeps gates as int16 (lossy).
  memory_compression_level: 1
  # Recognise the front end in column tiles, in memory that the width does not change.
  optimize_looped_computation: false

# What goes into the delivered files, and how much the report shows.
export:
  # Dictionaries: auto keeps them unless they hurt on validation lines; keep; drop.
  dictionaries: auto
  # Deliver the start weights unless fine-tuning clearly beats them.
  keep_start_if_better: true
  # How many of the worst held-out lines the report shows.
  worst_lines: 20
  # How many probably wrong transcriptions the report shows at most.
  suspect_lines: 50

# Limits on the threads and run time that are otherwise derived from the data.
cluster:
  # Cores per job. By default: all granted cores on one machine, and on a cluster as many as a
  # minibatch can use.
  threads: null
  # The longest run time that a job asks for. Training continues in a new job.
  max_minutes: 1440
