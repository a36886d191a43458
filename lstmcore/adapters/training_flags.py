"""The flags of `lstmtraining`."""

from dataclasses import dataclass

from lstmcore.adapters.flags import flag


@dataclass(frozen=True)
class TrainingFlags:
    """Numbers that suit updates by single lines are None unless given, and then we choose."""

    traineddata: str = flag(
        "", "The starter file, whose alphabet, codes and dictionaries are kept."
    )
    net_spec: str = flag("", "The VGSL spec of a new network, or of the layers to append.")
    continue_from: str = flag("", "The .lstm file, checkpoint or .traineddata to start from.")
    old_traineddata: str = flag("", "The alphabet of --continue_from, if it is not the starter's.")
    append_index: int = flag(-1, "Keep the layers up to this one, and append --net_spec.")
    train_listfile: str = flag("", "A list of .lstmf files, or any other source, to train on.")
    eval_listfile: str = flag("", "A list of .lstmf files to score now and then.")
    model_output: str = flag("lstmtrain", "The start of the checkpoints' names, or the model file.")
    max_iterations: int = flag(0, "Lines to train on in all; -n is n per file, 0 is no limit.")
    target_error_rate: float = flag(0.01, "Stop at this training BCER, in percent.")
    learning_rate: float | None = flag(
        float, "On lstmtraining's scale: 0.002 is usual from scratch."
    )
    momentum: float | None = flag(float, "The momentum for each minibatch.")
    adam_beta: float | None = flag(float, "The decay of Adam's second moment for each minibatch.")
    net_mode: int = flag(192, "128 for an adaptive optimiser, plus 64 for rates per layer.")
    perfect_sample_delay: int = flag(0, "Perfectly read lines to skip for each one trained on.")
    sequential_training: bool = flag(False, "Take the lines in the list's order, unshuffled.")
    randomly_rotate: bool = flag(False, "Turn half the lines upside down.")
    max_image_MB: int | None = flag(int, "Megabytes of decoded images to keep in memory.")
    debug_interval: int = flag(0, "Lines between debug texts and pictures; -1 logs every line.")
    stop_training: bool = flag(False, "Only write --continue_from as a .traineddata file.")
    convert_to_int: bool = flag(False, "With --stop_training, write an 8-bit model.")
    debug_network: bool = flag(False, "Only describe the weights of --continue_from.")
    weight_range: float | None = flag(float, "Not used: initial weights suit each layer's size.")
    reset_learning_rate: bool = flag(False, "Not needed: --learning_rate always applies.")
    debug_float: bool = flag(False, "Not needed: gradients are always checked.")
    write_shims: str = flag(
        "", "Only write scripts named lstmtraining and lstmeval to this folder."
    )
