"""The files that a user's application or hook is made of, and their hash. None of its code is run."""

import ast
import hashlib
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

from explain_eval.errors import UserError

_INSTALLED = ("site-packages", "dist-packages")


def locate(target: str, folder: Path) -> tuple[Path, str]:
    """The folder to import from, and the module's name, for a target that is a module or a path to a file."""
    if target.endswith(".py"):
        return (folder / target).parent, Path(target).stem
    package = target.partition(".")[0]
    # An editable install is found by a finder of its own, and not on the path.
    specs = [PathFinder.find_spec(package, [str(folder)])]
    specs += [finder.find_spec(package, None) for finder in sys.meta_path]
    for spec in filter(None, specs):
        for place in spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else []):
            if _files_of(target, Path(place).parent)[-1:] == [_source(target, Path(place).parent)]:
                return Path(place).parent, target
    return folder, target


def sources(root: Path, module: str) -> set[Path]:
    """The module's file, and the files that it imports from `root`, however indirectly."""
    if _source(module, root) is None:
        raise UserError(f"There is no module {module} in {root}, and none is installed. Check its name.")
    return _reached(root, module)


def own_imports(file: Path) -> set[Path]:
    """The files of the user's own modules that `file` imports, however indirectly. Libraries are left out."""
    found: set[Path] = set()
    for name in _imports(file.read_bytes(), ""):
        package = name.partition(".")[0]
        if package not in (*sys.stdlib_module_names, "explain_eval"):
            root, _ = locate(package, file.parent)
            found |= set() if root.name in _INSTALLED else _reached(root, name)
    return found


def _reached(root: Path, module: str) -> set[Path]:
    # Beside an installed package lie all the others, which are not the application.
    within = module.partition(".")[0] if root.name in _INSTALLED else None
    found: set[Path] = set()
    pending = [module]
    while pending:
        name = pending.pop()
        if within in (None, name.partition(".")[0]):
            for file in set(_files_of(name, root)) - found:
                found.add(file)
                pending += _imports(file.read_bytes(), ".".join(file.parent.relative_to(root).parts))
    return found


def matching(patterns: Sequence[str], folder: Path, place: str) -> set[Path]:
    found: set[Path] = set()
    for pattern in patterns:
        anchor = Path(pattern).anchor
        matches = list((folder / anchor).glob(pattern.removeprefix(anchor)))
        inside = [file for match in matches for file in match.rglob("*")]
        files = {file for file in (*matches, *inside) if file.is_file() and "__pycache__" not in file.parts}
        if not files:
            raise UserError(f"{place}: no file in {folder} matches {pattern!r}. Correct it, or remove it.")
        found |= files
    return found


def digest(files: set[Path]) -> str:
    """The same wherever the files are checked out, and whatever their line ends."""
    parts = sorted(
        hashlib.sha256(file.name.encode() + b"\0" + file.read_bytes().replace(b"\r\n", b"\n")).digest()
        for file in files
    )
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def _source(module: str, root: Path) -> Path | None:
    path = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path / "__init__.py", path.parent / f"{path.name}.py")), None)


def _files_of(module: str, root: Path) -> list[Path]:
    """Importing a module runs each package above it too."""
    parts = module.split(".")
    return [file for n in range(len(parts)) if (file := _source(".".join(parts[: n + 1]), root))]


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> list[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []  # Importing it will say what is wrong, if it is ever imported.
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{origin}.{alias.name}" for alias in node.names]
    return names
