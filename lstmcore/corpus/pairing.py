"""The resolver: which image goes with a text that lies elsewhere, or that names it.

It takes the nearest place that has any of the wanted images. If several places are as near, it
returns them all, and the caller asks the user. Paths are strings, as in `filenames`.
"""
# ruff: noqa: PTH100, PTH113, PTH117, PTH118, PTH119, PTH120, PTH122, PTH206

import operator
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from lstmcore.corpus.filenames import Family, families_in, images_of, list_folder, split_suffix

MAX_FOLDERS_SEARCHED = 1000
NAMES_SAMPLED = 50

# Outside the sources, any other folder may be another project's.
_IMAGE_FOLDER = re.compile(
    r"(?:[^\W_]+[-_ ]){0,2}(?:(?:image|img|scan|line|crop|jpe?g|tiff?|png|original)s?|input|max)",
    re.IGNORECASE,
)

_Parts = tuple[str, ...]


class Wish(NamedTuple):
    """The image that a text needs: of this `name` if there is one, or else of one of `stems`."""

    stems: tuple[str, ...]
    name: str = ""


def page_wish(file: str, named: str) -> Wish:
    """Say what the image of a page may be called, from the name that its file gives and its own."""
    name = os.path.basename(unquote(_as_path(named)))
    own = split_suffix(os.path.basename(file))[0]
    stems = own, split_suffix(own)[0], os.path.splitext(own)[0], split_suffix(name)[0]
    return Wish(tuple(filter(None, dict.fromkeys(stems))), unicodedata.normalize("NFC", name))


class Resolver:
    """Finds named files. Each folder is listed once."""

    def __init__(self) -> None:
        self.families_in = cache(families_in)
        self._subfolders = cache(_subfolders)

    def file_in(self, folder: str, name: str) -> str | None:
        """Find a file by its path from a folder. The name of an image may lack its suffix."""
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return path
        for form in ("NFC", "NFD"):
            spelt = os.path.join(folder, unicodedata.normalize(form, _as_path(name)))
            if spelt != path and os.path.isfile(spelt):
                return spelt
        if split_suffix(name)[1] or "\0" in name:
            return None
        place, stem = os.path.split(path)
        return next(iter(images_of(self.families_in(place).get(split_suffix(stem)[0], {}))), None)

    def near_page(self, file: str, named: str) -> str | None:
        """Look for the image of a page beside its file and in the folder above."""
        folders = os.path.dirname(file), _above(os.path.dirname(file))
        wish = page_wish(file, named)
        names = [named, os.path.basename(_as_path(named)), wish.name] if wish.name else []
        for folder in folders:
            for name in names:
                if found := self.file_in(folder, name):
                    return found
        for folder in folders:
            if found := _granted(wish, self.families_in(folder)):
                return found
        return None

    def linked(self, folder: str, link: str) -> str | None:
        """Find the file of a link, which may be escaped as in a URL."""
        return self.file_in(folder, link) or self.file_in(folder, unquote(link))

    def image_sisters(self, folder: str) -> ImageFolders:
        """Offer the sisters of a folder, with those of their images that have no text."""
        pool = ImageFolders()
        for sister in self.sisters(folder):
            families = self.families_in(sister).items()
            pool.add(
                sister, {stem: one for stem, one in families if len(images_of(one)) == len(one)}
            )
        return pool

    def image_stems(self, folder: str, given: Collection[str]) -> set[str]:
        """Collect the stems of the images that a table in this folder may name."""
        places = map(self.families_in, [folder, *self.below(folder), *given])
        return {stem for families in places for stem, one in families.items() if images_of(one)}

    def sisters(self, folder: str) -> list[str]:
        """List the other folders of the folder above whose names say that they hold images."""
        own = os.path.abspath(folder)
        others = (one for one in self._subfolders(_above(folder)) if one != own)
        return [one for one in others if _IMAGE_FOLDER.fullmatch(os.path.basename(one))]

    def below(self, folder: str) -> list[str]:
        """List the folders in a folder, and those in them."""
        near = self._subfolders(folder)
        deeper = (inner for one in near for inner in self._subfolders(one))
        return [*near, *islice(deeper, MAX_FOLDERS_SEARCHED - len(near))]

    def bases(self, index: str, names: Sequence[str], given: Collection[str]) -> list[str]:
        """Return the folder from which a table or list names its files, or the rivals for that.

        `given` are the folders that the user has named, as absolute paths.
        """
        folder = os.path.dirname(index)
        above = _above(folder)
        relative = [name for name in names if name and not os.path.isabs(name)]
        sample = relative[:: 1 + len(relative) // NAMES_SAMPLED]

        def tiers() -> Iterator[Iterable[str]]:
            yield [folder]
            yield self.below(folder)
            yield from ([above], [os.path.dirname(above)], [""])
            yield sorted(given)
            yield self.sisters(folder)

        for tier in tiers() if relative else ():
            tried = relative if tier == [folder] else sample
            if found := [one for one in tier if any(self.file_in(one, name) for name in tried)]:
                found = [one for one in found if os.path.abspath(one) in given] or found
                return _most_alike(index, found)
        return [folder]

    def from_elsewhere(self, index: str, name: str) -> str | None:
        """Find a file by the end of a path from another computer, with at least one folder."""
        parts = _as_path(name).split("/")[-8:]
        folder = os.path.dirname(index)
        for start in range(1, len(parts) - 1):
            for base in (folder, _above(folder)):
                if found := self.file_in(base, "/".join(parts[start:])):
                    return found
        return None


class ImageFolders:
    """Folders of images, from which texts in other folders take theirs."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, Family]] = {}
        self._sources: dict[str, object] = {}
        self._at: dict[_Parts, str] = {}
        self._inside: dict[_Parts, list[str]] = defaultdict(list)
        self._alike: dict[_Parts, list[str]] = defaultdict(list)

    def add(self, folder: str, families: dict[str, Family], source: object = None) -> None:
        """Offer some images of a folder, which lies in `source`."""
        if folder not in self._folders:
            parts = _parts(folder)
            if parts in self._at:
                folder = self._at[parts]
            else:
                self._at[parts], self._folders[folder], self._sources[folder] = folder, {}, source
                for at in range(1, len(parts)):
                    self._inside[parts[:at]].append(folder)
                    self._alike[_without(parts, at)].append(folder)
        self._folders[folder] |= families

    def grant(
        self, folder: str, source: object, wishes: Sequence[Wish]
    ) -> tuple[tuple[int, int], list[list[str]]]:
        """Return how far off the images of one folder's texts lie, and the candidates for each."""
        stems = {stem for wish in wishes for stem in wish.stems}
        for distance, tier in enumerate(self._tiers(_parts(folder), source)):
            shared = {one: self._folders[one].keys() & stems for one in tier}
            places = [one for one in shared if shared[one]]
            if not places:
                continue
            # Folders that share the images out between them are no rivals.
            if sum(map(len, shared.values())) > len(set().union(*shared.values())):
                places = _most_alike(folder, places)
            owners = defaultdict(list)
            for place in places:
                for stem in shared[place]:
                    owners[stem].append(place)
            found = [self._candidates(wish, owners) for wish in wishes]
            return (distance, -_likeness(folder, places[0])), found
        return (0, 0), [[] for _ in wishes]

    def _candidates(self, wish: Wish, owners: dict[str, list[str]]) -> list[str]:
        places = dict.fromkeys(place for stem in wish.stems for place in owners.get(stem, ()))
        images = [image for place in places if (image := _granted(wish, self._folders[place]))]
        return [image for image in images if _is_named(image, wish)] or images

    def _tiers(self, parts: _Parts, source: object) -> Iterator[list[str]]:
        """Yield the folders that may have the images of a folder, the nearest first."""
        yield [self._at[parts[:-1]]] if parts[:-1] in self._at else []
        yield self._inside.get(parts, [])
        # Sisters, then such as `images/train` for `labels/train`.
        for at in range(len(parts) - 1, 0, -1):
            yield self._alike.get(_without(parts, at), [])
        yield self._inside.get(parts[:-1], [])
        yield self._alike.get(_without(parts[:-1], len(parts) - 2), [])
        yield [folder for folder in self._folders if self._sources[folder] != source]


def _granted(wish: Wish, families: dict[str, Family]) -> str | None:
    images = [image for stem in wish.stems for image in images_of(families.get(stem, {}))]
    return next(
        (image for image in images if _is_named(image, wish)), images[0] if images else None
    )


def _is_named(image: str, wish: Wish) -> bool:
    return unicodedata.normalize("NFC", os.path.basename(image)) == wish.name


def _most_alike(path: str, folders: list[str]) -> list[str]:
    """Keep the folders whose names have the most words of a path's, as in `test_images`."""
    scores = [_likeness(path, folder) for folder in folders]
    best = max(scores)
    return [folder for folder, score in zip(folders, scores, strict=True) if score == best]


def _likeness(first: str, second: str) -> int:
    paths = _parts(first), _parts(second)
    shared = sum(takewhile(bool, map(operator.eq, *paths, strict=False)))
    words = (set(re.findall(r"[^\W\d_]+|\d+", " ".join(path[shared:]).lower())) for path in paths)
    return len(set.intersection(*words))


def _subfolders(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in list_folder(folder)[1]][
            :MAX_FOLDERS_SEARCHED
        ]
    except OSError:
        return []


def _parts(path: str) -> _Parts:
    return tuple(os.path.abspath(path).split(os.sep))


def _without(parts: _Parts, at: int) -> _Parts:
    return (*parts[:at], "/", *parts[at + 1 :])


def _above(folder: str) -> str:
    return os.path.dirname(os.path.abspath(folder))


def _as_path(name: str) -> str:
    return name.removeprefix("file://").replace("\\", "/")
