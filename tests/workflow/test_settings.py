"""Settings as people write them, and the messages for those that cannot be used."""

import pytest
import yaml

from lstmcore.config.loading import changed_settings, load_settings
from lstmcore.config.schema import dotted_values, flatten, keys
from lstmcore.config.settings import Settings
from lstmcore.config.template import ADVANCED, config_template
from lstmcore.errors import LstmcoreError


@pytest.fixture
def load(tmp_path):
    def from_text(text, **overrides):
        path = tmp_path / "mine.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings([path], overrides)

    return from_text


def test_the_config_shows_every_setting_once_at_its_default_and_the_common_ones_first(load):
    assert load(config_template()) == Settings()
    common, advanced = map(yaml.safe_load, config_template().split(ADVANCED))
    assert len(common) == 12
    assert next(iter(common)) == "ground_truth"
    assert sorted([*common, *flatten(advanced)]) == sorted(dotted_values(Settings()))
    assert all(key.description for key in keys().values())


def test_the_config_can_be_edited_above_and_below_the_heading(load):
    text = config_template().replace("train.epochs: null", "train.epochs: 3")
    train = load(text.replace("  learning_rate: null", "  learning_rate: 0.002")).train
    assert (train.epochs, train.learning_rate) == (3, 0.002)


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("train.learning_rate", "1e-3", 0.001),
        ("name", "no", "no"),
        ("name", "007", "007"),
        ("seed", "010", 10),
        ("merge.minibatch_size", "1:16", "1:16"),
        ("merge.minibatch_size", "8", "8"),
        ("train.self_correction", "no", False),
        ("train.optimizer", "Adam", "adam"),
        ("train.epochs", "null", None),
        ("ground_truth", "lines", ["lines"]),
        ("ground_truth", "[a, b c]", ["a", "b c"]),
        ("finetune.freeze", "[1, 2]", [1, 2]),
        ("optimization.convert_addition", "false", False),
    ],
)
def test_the_type_of_a_setting_decides_what_text_means(load, key, text, expected):
    assert dotted_values(load(f"{key}: {text}"))[key] == expected
    assert dotted_values(load_settings(overrides={key: text}))[key] == expected


def test_a_spec_needs_no_quotes_on_the_command_line():
    spec = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 O1c1]"
    assert load_settings(overrides={"network.spec": spec}).network.spec == spec


def test_later_layers_replace_single_settings_and_not_whole_sections(load):
    text = "train:\n  epochs: 3\n  momentum: 0.5\n  dropout: 0.1\n"
    train = load(text, train="{dropout: 0.3}", **{"train.epochs": "4"}).train
    assert (train.epochs, train.momentum, train.dropout) == (4, 0.5, 0.3)


def test_changing_one_setting_keeps_the_others():
    before = load_settings(overrides={"name": "null", "train.epochs": 2, "render.patterns": ["#"]})
    after = changed_settings(before, {"seed": 5})
    assert dotted_values(after) == dotted_values(before) | {"seed": 5}


def test_a_file_from_windows_reads_like_a_clean_one(load):
    assert load("\ufeffname: x\r\ntrain:\r\n  epochs: 3\r\n") == load("name: x\ntrain: {epochs: 3}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train:\n  learnign_rate: 1", "Did you mean train.learning_rate?"),
        ("epochs: 3", "Did you mean train.epochs?"),
        ("optimization: {convert_additon: no}", "Did you mean optimization.convert_addition?"),
        ("sweep: {sead: [1]}", "Did you mean seed?"),
        ("train:\n  epochs: -1", "train.epochs cannot be '-1'"),
        ("train:\n  learning_rate: 0,001", "train.learning_rate cannot be '0,001'"),
        ("train:\n  learning_rate: nan", "train.learning_rate cannot be 'nan'"),
        ("train:\n  epochs:3", "a space must follow each colon"),
        ("seed: 1\nseed: 2", "line 2: seed is given twice"),
        ("seed: 1\ntrain.epochs: 2\ntrain: {epochs: 3}", "train.epochs is given twice"),
        ("train:\n\tepochs: 3", "line 2: this is not valid YAML"),
        ("network:\n  spec: [1,36,0,1 Lfx96 O1c1]", "Put the value in quotes"),
        ("name: ../up", "name cannot be '../up'"),
        ("seed:", "seed has no value"),
        ("just words", "holds no settings"),
        ("name: é".encode("latin-1"), "not UTF-8"),
        ("seed: " + "[" * 5000, "nest 12 levels"),
        ("seed: &a [*a]", "nest 12 levels"),
    ],
)
def test_faults_name_the_file_and_the_cause(load, text, message):
    with pytest.raises(LstmcoreError) as caught:
        load(text)
    assert message in str(caught.value)
    assert "mine.yaml" in str(caught.value)


def test_aliases_cannot_expand_without_bound(load):
    rows = ["a0: &a0 [x, x, x, x, x, x, x, x, x, x]"]
    rows += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 10)]
    with pytest.raises(LstmcoreError, match="50,000 values"):
        load("\n".join(rows))
