"""A model's config: `name value` lines that Tesseract applies when it loads the model."""

import base64
import re
from collections.abc import Callable, Collection

_PRESERVE_SPACES = "preserve_interword_spaces"

# To Tesseract these are comments. It reads lines of up to 4,096 bytes.
_TRAINED_LINES = "# lstmcore trained on "
_TRAINED_LINES_ROW = re.compile(rf"^{_TRAINED_LINES}((?:[A-Za-z0-9+/]{{4}})+)\n", re.MULTILINE)
_BYTES_PER_ROW = 750

# The legacy engine's parameters, and those that would call for it or for a second model.
_NOT_CARRIED_OVER = (
    *("tessedit_load_sublangs", "tessedit_ocr_engine_mode", "tessedit_init_config_only"),
    *("classify_", "matcher_", "chop_", "wordrec_", "language_model_", "segsearch_", "stopper_"),
    *("segment_", "heuristic_", "enable_new_segsearch", "assume_fixed_pitch_char_segment"),
    *("merge_fragments_in_matrix", "allow_blob_division", "prioritize_division"),
    *("load_freq_dawg", "load_unambig_dawg", "load_bigram_dawg", "load_fixed_length_dawgs"),
    *("tessedit_enable_bigram_correction", "tessedit_enable_dict_correction", "ngram_permuter_"),
)


def values(config: str) -> dict[str, str]:
    """Return the value of each parameter. The last mention counts."""
    pairs = map(_split, config.splitlines())
    return {name: value for name, value in pairs if name and not name.startswith("#")}


def preserves_spaces(config: str) -> bool:
    """Whether the config turns preserve_interword_spaces on."""
    return values(config).get(_PRESERVE_SPACES, "").startswith(("1", "T", "t", "Y", "y"))


def with_preserved_spaces(config: str, preserve: bool) -> str:
    """Make the config agree with a codec about spaces."""
    if preserves_spaces(config) == preserve:
        return config
    others = _filtered(config, lambda name, _: name != _PRESERVE_SPACES)
    return others + f"{_PRESERVE_SPACES} 1\n" * preserve


def carried_over(config: str, characters: Collection[str]) -> str:
    """Keep what suits a fine-tuned model that has to print these characters."""

    def suits(name: str, value: str) -> bool:
        if name == "tessedit_char_blacklist":
            return not any(character in characters for character in value)
        if name == "tessedit_char_whitelist":
            return all(character in value or character == " " for character in characters)
        return bool(name) and not name.startswith(("#", *_NOT_CARRIED_OVER))

    return _filtered(config, suits)


def with_trained_lines(config: str, memory: bytes) -> str:
    """Put a model's memory of its training lines before its parameters."""
    rows = (memory[at : at + _BYTES_PER_ROW] for at in range(0, len(memory), _BYTES_PER_ROW))
    return "".join(f"{_TRAINED_LINES}{base64.b64encode(row).decode()}\n" for row in rows) + config


def split_trained_lines(config: str) -> tuple[str, bytes]:
    """Undo `with_trained_lines`."""
    memory = b"".join(map(base64.b64decode, _TRAINED_LINES_ROW.findall(config)))
    return _TRAINED_LINES_ROW.sub("", config), memory


def _filtered(config: str, keep: Callable[[str, str], bool]) -> str:
    return "".join(f"{line}\n" for line in config.splitlines() if keep(*_split(line)))


def _split(line: str) -> tuple[str, str]:
    name, value, *_ = *line.split(maxsplit=1), "", ""
    return name, value
