import shutil
from pathlib import Path

import numpy as np
import pytest

from lstmcore.corpus.splitting import TEST, TRAIN, VALIDATION, fold_numbers, held_out, lot
from lstmcore.errors import LstmcoreError
from tests.corpus.helpers import survey
from tests.samples import rendered_lines, write_lines


def lots(count, seed=0):
    return np.array([lot(seed, b"%d" % number) for number in range(count)])


def roles(found):
    return {member.line.name: member.role for member in found.members}


def copy_line(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    for suffix in (".png", ".gt.txt"):
        shutil.copy(f"{source}{suffix}", f"{target}{suffix}")


@pytest.mark.parametrize("share", [0.001, 0.08, 0.999])
def test_both_sides_always_have_lines(share):
    for count in range(2, 60):
        held = held_out(lots(count, seed=count), share)
        assert min(3, -(-count // 10)) <= held.sum() < count


def test_adding_lines_moves_none():
    for seed in range(20):
        many = lots(2000, seed)
        assert np.array_equal(held_out(many[:150], 0.08), held_out(many, 0.08)[:150])
        assert np.array_equal(fold_numbers(many[:300], 5), fold_numbers(many, 5)[:300])
        assert 0.05 < held_out(many, 0.08).mean() < 0.11


def test_no_fold_is_empty():
    for seed in range(20):
        assert set(fold_numbers(lots(5, seed).repeat(3), 5)) == set(range(5))
    with pytest.raises(LstmcoreError, match="5 folds"):
        fold_numbers(lots(4).repeat(3), 5)


def test_the_split_follows_pixels_and_seed_but_not_names(tmp_path):
    folder = rendered_lines(tmp_path / "a", 80)
    before = roles(survey(folder))
    assert roles(survey(folder, seed=1)) != before
    for number in range(80):
        copy_line(folder / f"{number:04}", tmp_path / "b" / f"copy{79 - number:02}")
    assert roles(survey(tmp_path)) == before
    both = survey(tmp_path, data__keep_copies=True)
    assert list(roles(both).values()) == [*before.values(), *reversed(before.values())]
    assert both.summary()["doubtful_by_kind"]["duplicate"] == 1


@pytest.mark.parametrize("by", ["page", "folder"])
def test_pages_and_folders_stay_together(tmp_path, by):
    lines = rendered_lines(tmp_path / "lines", 40)
    for number in range(40):
        group = f"book_{number // 4:03}"
        name = f"{group}_{number % 4}" if by == "page" else f"{group}/{number}"
        copy_line(lines / f"{number:04}", tmp_path / "gt" / name)
    found = list(roles(survey(tmp_path / "gt", data__split_by=by)).values())
    assert set(found) == {TRAIN, VALIDATION}
    assert found == [role for role in found[::4] for _ in range(4)]
    moved = (tmp_path / "gt").rename(tmp_path / "elsewhere")
    assert list(roles(survey(moved, data__split_by=by)).values()) == found


def test_an_image_on_two_pages_does_not_straddle_the_split(tmp_path):
    for page in "abcd":
        copy_line(write_lines(tmp_path / page, ["own"], ord(page)) / "0000", tmp_path / "x")
    for page in "abcd":
        copy_line(tmp_path / "x", tmp_path / page / "header")
    found = survey(
        *(tmp_path / page for page in "abcd"), data__split_by="folder", data__keep_copies=True
    )
    headers = [role for name, role in roles(found).items() if "header" in name]
    assert len(headers) == 4 and len(set(headers)) == 1


def test_given_sets_are_kept_and_their_images_leave_training(tmp_path):
    train, validation, test = (rendered_lines(tmp_path / n, 12, seed=ord(n)) for n in "abc")
    copy_line(test / "0000", train / "leak")
    given = {"validation_data": [validation], "test_data": [test]}
    found = survey(train, **given)
    assert list(roles(found).values()) == [TRAIN] * 12 + [VALIDATION] * 12 + [TEST] * 12
    (fault,) = (fault for fault in found.faults if fault.rejected)
    assert Path(fault.where).name == "leak.gt.txt" and str(test) in fault.cause
    assert survey(train, **given, data__keep_overlap=True).summary()["train"] == 13


def test_a_test_folder_inside_the_ground_truth_is_no_loss(tmp_path):
    rendered_lines(tmp_path / "train", 12)
    found = survey(tmp_path, test_data=[rendered_lines(tmp_path / "test", 6, seed=1)])
    counts = found.summary()
    assert (counts["found"], counts["test"], counts["rejected"]) == (18, 6, 0)
    assert found.obstacle() is None
    (remark,) = (fault for fault in found.faults if fault.kind == "nested sets")
    assert "6 test lines" in remark.cause


def test_scans_alone_validate_when_rendered_lines_join_them(tmp_path):
    scans, made = rendered_lines(tmp_path / "scans", 10), rendered_lines(tmp_path / "made", 60, 1)
    held = [m for m in survey(scans, rendered=[made]).members if m.role == VALIDATION]
    assert held and {member.source for member in held} == {0}
    assert survey(rendered=[made]).summary()["validation"] >= 3


def test_rare_and_unseen_characters_are_named(tmp_path):
    train = write_lines(tmp_path / "a", ["aaa", "aab"])
    found = survey(train, validation_data=[write_lines(tmp_path / "b", ["ac"])])
    assert [(fault.kind, fault.cause[:3]) for fault in found.faults] == [
        ("rare character", "'b'"),
        ("character not in training", "'c'"),
    ]
