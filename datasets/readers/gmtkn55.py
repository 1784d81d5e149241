"""GMTKN55: a folder for each subset, with a folder for each species and a shell script `.res`. It is parsed, never run.

A reaction is a line such as `$tmer {h2,h}/$f x -1 2 $w 109.493`, in kcal/mol.
"""

import dataclasses
import functools
import itertools
import posixpath
import re
from collections.abc import Sequence

from ..draft import Draft, Structure
from ..errors import InputError
from ..reactions import Reaction
from .files import Files, beside, join
from .numbers import number, whole_number
from .xyz import read_xyz

_SCRIPTS = (".res", ".resRC")
_REACTION = re.compile(r"(?:\$tmer|tmer2\+\+)\s")
_MOST_SPECIES = 100  # in one reaction


def tables(files: Files, folder: str) -> list[str]:
    folders = [folder] if files.find(folder, ".res") else [join(folder, name) for name in files.folders(folder)]
    return [path for each in folders for script in _SCRIPTS if (path := files.find(each, script))]


def claims(files: Files, path: str) -> bool:
    return path in _SCRIPTS


def read(files: Files, paths: Sequence[str], draft: Draft) -> None:
    is_one_folder = len({beside(path) for path in paths}) == 1
    if is_one_folder and not draft.is_selective:
        paths = paths[:1]  # the folder BH76 is the subset BH76; BH76RC is had by name
    for path in paths:
        folder_name = posixpath.basename(posixpath.dirname(path)) or files.root_name or draft.name
        subset = folder_name + posixpath.basename(path)[len(".res") :]
        if draft.wants(subset):
            load = functools.partial(_load, files, beside(path), "" if is_one_folder else f"{folder_name}/", draft)
            with draft.at(path):
                lines = enumerate(files.text(path, errors="replace").splitlines(), 1)
                for index, (line, text) in enumerate((each for each in lines if _REACTION.match(each[1].lstrip())), 1):
                    with draft.at(path, line):
                        terms, reference = _parse(text)
                        coefficients = draft.coefficients(terms, load)
                        draft.add(
                            Reaction(f"{subset}_{index}", coefficients, reference, subset=subset), omits_protons=True
                        )


def _parse(text: str) -> tuple[list[tuple[str, float]], float]:
    words = text.partition("#")[0].split()[1:]
    if "x" not in words or "$w" not in words[:-1] or len(text) > 2000:
        raise InputError("Expected `$tmer SPECIES/$f ... x COEFFICIENTS $w REFERENCE`.")
    names = [name.removesuffix("$f").rstrip("/") for word in words[: words.index("x")] for name in _expanded(word)]
    counts = words[words.index("x") + 1 : words.index("$w")]
    if len(names) != len(counts):
        raise InputError(f"There are {len(names)} species and {len(counts)} coefficients.")
    return list(zip(names, map(number, counts), strict=True)), number(words[words.index("$w") + 1])


def _expanded(word: str) -> list[str]:
    """The shell's braces: `EA_c{,-}` is `EA_c` and `EA_c-`."""
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(re.split(r"\{([^{}]*)}", word))]
    return ["".join(parts) for parts in itertools.islice(itertools.product(*choices), _MOST_SPECIES)]


def _load(files: Files, folder: str, prefix: str, draft: Draft, name: str) -> str:
    own = files.find(folder, name)
    if not own or not (path := files.find(own, "struc.xyz")):
        raise InputError(f"There is no file {join(folder, name[:80], 'struc.xyz')!r}.")

    def structure() -> Structure:
        charge, unpaired = (
            whole_number(files.text(file)) if (file := files.find(own, n)) else 0 for n in (".CHRG", ".UHF")
        )
        geometry = read_xyz(files.text(path, errors="replace"))
        return dataclasses.replace(geometry, charge=charge, multiplicity=unpaired + 1, state_line=0)

    return draft.species(prefix + posixpath.basename(own), path, structure)
