"""Writing the file that training starts from: the first model, and notes on how to train it."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lstmcore.errors import LstmcoreError
from lstmcore.model import surgery
from lstmcore.model.notes import Notes
from lstmcore.model.store import save_model
from lstmcore.model.trained_lines import with_lines
from lstmcore.network.network import Network
from lstmcore.progress import log_detail
from lstmcore.tessformat import traps
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import describe
from lstmcore.training.first_model import first_model, load_start, numbered_layers
from lstmcore.training.ligatures import spelling_warnings
from lstmcore.training.start_model import locate, sample_cer

if TYPE_CHECKING:
    from lstmcore.config.settings import Settings
    from lstmcore.corpus.store import Corpus

logger = logging.getLogger(__name__)

_CHARACTERS_SHOWN = 40


def initialise(
    corpus: Corpus, settings: Settings, output: Path, key: str, cores: int | None = 1
) -> None:
    """Write start.h5. Its alphabet covers the training and validation lines, never the test."""
    finetune = settings.finetune
    texts = [corpus.texts[line] for line in (*corpus.train, *corpus.validation)]
    start_path = locate(settings.start_model, corpus, cores) if settings.start_model else None
    layers = load_start(start_path, finetune) if start_path else None
    model = first_model(texts, settings, layers)
    memory = with_lines(layers.trained_lines if layers else b"", corpus.digests(corpus.train))
    model = replace(model, trained_lines=memory)
    start = layers if layers and not layers.flaw() else None  # Without an alphabet it cannot read.

    same_layers = finetune.append_index is None
    new_codes = surgery.new_codes(start.codec, model.codec) if start and same_layers else []
    if new_codes:
        from lstmcore.training.stand_ins import find_stand_ins  # Only fine-tunes need Numba.

        model = surgery.with_stand_ins(model, find_stand_ins(model, new_codes, corpus))

    keeps = start and same_layers and not finetune.only_data_characters
    keeping, rehearsal = finetune.rehearsal if keeps else 0.0, []
    if start and keeping:
        from lstmcore.training.rehearsal import write_rehearsal

        rehearsal = write_rehearsal(start, model.codec, finetune, settings.seed, cores)

    lacking = model.codec.missing(texts)
    added = start.codec.missing(texts) - lacking if start else Counter[str]()
    frozen = _frozen_matrices(model.network, finetune.freeze, bool(added))
    warnings = [*traps.misprints(model.codec), *_order_warnings(model.codec, texts)]
    warnings += spelling_warnings(texts[: len(corpus.train)], corpus.sizes[corpus.train])
    if lacking:
        warnings.append(
            f"The alphabet of {finetune.alphabet_from} lacks {_listed(lacking)}. "
            "Lines with these are not trained on; unset finetune.alphabet_from to use them."
        )
    notes = Notes(
        fine_tuning=layers is not None,
        start_model=str(start_path) if start_path else None,
        fresh_layers=not same_layers,
        new_codes=new_codes,
        new_characters=dict(added.most_common()),
        frozen=frozen,
        warnings=warnings,
        keeping=keeping,
        rehearsal=rehearsal,
        start_cer=sample_cer(start, corpus, cores) if start else None,
    )
    save_model(output, model, key, notes, original=start)

    if layers:
        logger.info("Starting from the model %s", start_path)
        log_detail(f"Its weights are {'8-bit' if layers.quantised else 'float'}.")
    symbols = len(model.codec.alphabet.ids)
    log_detail(f"{model.network}: {model.network.size:,} weights, {symbols} symbols.")
    if added:
        logger.info("Characters that are new to it: %s", _listed(added, _glyph))
    if frozen:
        log_detail(f"Frozen: {', '.join(frozen)}.")
    for warning in warnings:  # The run tells them with its result.
        log_detail(warning, logging.WARNING)


def _frozen_matrices(network: Network, layers: Sequence[int], alphabet_grew: bool) -> list[str]:
    frozen = [matrix.name for matrix in network.matrices if matrix.layer in layers]
    if max(layers, default=0) > len(network.layers):
        problem = f"there is no layer {max(layers)}"
    elif len(frozen) == len(network.matrices):
        problem = "no layer would be left to train"
    elif alphabet_grew and len(network.layers) in layers:
        problem = "a frozen output could not learn the new characters"
    else:
        return frozen
    raise LstmcoreError(f"finetune.freeze: {problem}. The layers are {numbered_layers(network)}.")


def _order_warnings(codec: Codec, texts: Sequence[str]) -> list[str]:
    """Tell of lines that Tesseract prints in another order whatever the network reads."""
    if not codec.bidirectional:
        return []
    spelt = (text for text in texts if not codec.alphabet.missing(text))
    pairs = ((text, codec.text(codec.visual_ids(text))) for text in spelt)
    lost = [(text, read) for text, read in pairs if text != read and sorted(text) == sorted(read)]
    if not lost:
        return []
    text, read = min(lost, key=lambda pair: len(pair[0]))
    return [
        f"Tesseract cannot print {len(lost):,} of {len(texts):,} lines in the given order, because "
        f"of how they mix directions. They are still trained on. It prints '{text}' as '{read}'."
    ]


def _glyph(character: str) -> str:
    """Give its code only if it cannot be seen by itself."""
    return character if unicodedata.category(character)[0] in "LNPS" else describe(character)


def _listed(counts: Counter[str], spell: Callable[[str], str] = describe) -> str:
    commonest = counts.most_common(_CHARACTERS_SHOWN)
    listed = ", ".join(f"{spell(character)} ({count:,})" for character, count in commonest)
    hidden = len(counts) - len(commonest)
    return f"{listed} and {hidden:,} more" if hidden else listed
