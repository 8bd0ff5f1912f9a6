"""The checks of `./dev lint`: layering, clang-format, shellcheck, ruff, mypy and clang-tidy."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

LIBRARY = ("messages", "actors", "runtime")
# What each layer may include, beside itself.
LAYERS = {
    "messages": (),
    "actors": ("messages",),
    "runtime": ("messages", "actors"),
    "testkit": LIBRARY,
    "benchmarks/events": (*LIBRARY, "testkit"),
    "tools": (*LIBRARY, "testkit", "benchmarks/events"),
}
PUBLIC_ROOTS = [Path(layer, "include") for layer in LAYERS]
CORE = [Path("actors", name) for name in ("controller", "listeners", "channels", "state_machines")]
MODULES = Path("actors/modules")
# It shows that a user can write a module as good as a built-in one.
PUBLIC_ONLY_MODULE = MODULES / "balance"

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
STANDARD_HEADER = re.compile(r"[a-z_]+")
FINDING = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error):)", re.MULTILINE)
CLANG_TIDY = "clang-tidy-19"
PLUGIN_SOURCE = Path(".ci/own_code_only.cpp")
# Its files are named after the content that they stand for, so all checkouts share it.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "regent", "lint")


def project_files(folders: Iterable[Path]) -> list[Path]:
    """All that git tracks or would track, below the folders."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output([*command, *folders], text=True).split("\0")
    return sorted({Path(name) for name in names if Path(name).is_file()})


@functools.cache
def includes(file: Path) -> list[tuple[str, Path | None]]:
    """For each #include, its name and the project's file of that name, or None."""
    roots = [file.parent, Path(), *PUBLIC_ROOTS]
    if file.parts[0] == "examples":
        roots.append(Path(*file.parts[:2]))
    found = []
    for name in INCLUDE.findall(file.read_text()):
        places = (Path(os.path.normpath(root / name)) for root in roots)
        found.append((name, next((place for place in places if place.is_file()), None)))
    return found


def with_headers(files: Iterable[Path]) -> list[Path]:
    """The files, and every file of the project that they include at any depth."""
    seen: set[Path] = set()
    waiting = list(files)
    while waiting:
        file = waiting.pop()
        if file not in seen:
            seen.add(file)
            waiting += [target for _, target in includes(file) if target]
    return sorted(seen)


def is_below(file: Path, folders: Iterable[Path | str]) -> bool:
    return any(file.is_relative_to(folder) for folder in folders)


def is_public(file: Path) -> bool:
    return is_below(file, PUBLIC_ROOTS)


def module_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if folder.parent == MODULES), None)


def include_faults(file: Path, layer: str, name: str, target: Path | None) -> Iterator[str]:
    module = module_of(file)
    if target:
        allowed = (*LAYERS[layer], layer)
        if not is_below(target, allowed):
            yield f"includes {target}, but {layer}/ may use only {', '.join(allowed)}"
        if is_below(file, CORE) and target.is_relative_to(MODULES):
            yield f"includes {target}, but the core knows no module"
        if module and module_of(target) not in (None, module):
            yield f"includes {target}, but one module knows no other"
    public_or_standard = is_public(target) if target else STANDARD_HEADER.fullmatch(name)
    if public_or_standard:
        return
    if is_public(file) and not name.startswith(("caf/", "spdlog/", "catch2/")):
        yield f"is a public header, and includes {name}, which its users may not have"
    own = target and module_of(target) == module
    if module == PUBLIC_ONLY_MODULE and not (own or name.startswith("spdlog/")):
        yield f"includes {name}, but {module}/ may use only what a user's module has"


def layering_faults(file: Path) -> Iterator[str]:
    layer = next((layer for layer in LAYERS if file.is_relative_to(layer)), None)
    if not layer:
        return
    for name, target in includes(file):
        yield from include_faults(file, layer, name, target)
    if layer in ("messages", "actors") and file.suffix == ".cpp":
        barred = ("asio", "zookeeper/") + (() if file.stem.endswith("_actor") else ("caf/",))
        for header in with_headers([file]):
            for name, _ in includes(header):
                if name.startswith(barred):
                    yield f"is logic, and reaches <{name}> in {header}"


def check_layering(sources: list[Path]) -> bool:
    faults = [f"{file}: {fault}" for file in sources for fault in layering_faults(file)]
    for fault in faults:
        print(fault)
    return not faults


def check_with(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


def unit_folder(source: Path) -> Path:
    """The folder with whose other sources the build joins this one."""
    return MODULES if source.is_relative_to(MODULES) else source.parent


def flags_by_folder(build: Path) -> dict[Path, list[str]]:
    """The build's include paths and definitions. Its other flags are for GCC."""
    flags: dict[Path, dict[str, None]] = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        wanted = (word for word in words if word.startswith(("-I", "-isystem", "-D", "-std=")))
        file = Path(entry["file"])
        # A unity file stands for the folder whose sources it includes.
        source = Path(INCLUDE.findall(file.read_text())[0]) if "Unity" in file.parts else file
        folder = unit_folder(Path(os.path.relpath(source.resolve())))
        flags[folder].update(dict.fromkeys(wanted))
    return {folder: list(words) for folder, words in flags.items()}


def fingerprint(flags: list[str], sources: list[Path]) -> str:
    """Changes with all that clang-tidy's verdict depends on, and not with the checkout's place."""
    files = with_headers(sources)
    foreign = {Path("/usr/include", name) for file in files for name, _ in includes(file)}
    # A package's files have the time at which it was built.
    installed = [clang_tidy_program(), *sorted(filter(Path.is_file, foreign))]
    facts = [
        [re.sub(r"^-I.*", relative_include, flag) for flag in flags if "_DIR=" not in flag],
        [(str(file), file.stat().st_mtime_ns) for file in installed],
        [str(source) for source in sources],
        [(str(file), file.read_text()) for file in [Path(".clang-tidy"), PLUGIN_SOURCE, *files]],
        Path(__file__).read_text(),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def relative_include(flag: re.Match[str]) -> str:
    folder = Path(flag[0].removeprefix("-I")).resolve()
    return f"-I{folder.relative_to(Path.cwd())}" if folder.is_relative_to(Path.cwd()) else flag[0]


def clang_tidy_program() -> Path:
    return Path(shutil.which(CLANG_TIDY) or sys.exit(f"{CLANG_TIDY} is not installed")).resolve()


def plugin_flags() -> list[str]:
    return ["-std=c++20", f"-isystem{clang_tidy_program().parents[1] / 'include'}"]


def build_plugin() -> Path:
    plugin = CACHE / f"{fingerprint(plugin_flags(), [PLUGIN_SOURCE])}.so"
    if not plugin.exists():
        partial = plugin.with_suffix(f".{os.getpid()}")
        command = ["clang++-19", *plugin_flags(), "-shared", "-fPIC", "-fno-rtti", "-DNDEBUG"]
        subprocess.run([*command, PLUGIN_SOURCE, "-o", partial], check=True)
        partial.replace(plugin)
    return plugin


@dataclass
class Unit:
    """One folder's sources as one translation unit, so that their headers are parsed once."""

    folder: Path
    sources: list[Path]
    flags: list[str]

    def size(self) -> int:
        return sum(source.stat().st_size for source in self.sources)

    def record(self) -> Path:
        return CACHE / f"{fingerprint(self.flags, self.sources)}.passed"

    def tidy(self, build: Path, plugin: Path) -> tuple[str, list[str]]:
        """Returns a verdict in words, and the findings."""
        record = self.record()
        file = build / "lint" / ("-".join(self.folder.parts) + ".cpp")
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(f'#include "{s.resolve()}" // NOLINT\n' for s in self.sources))
        start = time.monotonic()
        command = [CLANG_TIDY, "--quiet", "--config-file=.clang-tidy", f"--load={plugin}"]
        result = subprocess.run(
            [*command, file, "--", *self.flags], capture_output=True, text=True, check=False
        )
        took = f"in {time.monotonic() - start:.0f} s"
        if result.returncode != 0:
            findings = [text for text in FINDING.split(result.stdout) if text]
            return f"FAILED {took}", findings or [f"{result.stderr}status {result.returncode}\n"]
        if record == self.record():  # Nothing was edited meanwhile.
            record.touch()
        return f"passed {took}", []


def check_tidy(sources: list[Path], build: Path, jobs: int) -> bool:
    flags = flags_by_folder(build) | {PLUGIN_SOURCE.parent: plugin_flags()}
    by_folder = defaultdict(list)
    for source in sources:
        if source.suffix == ".cpp":
            by_folder[unit_folder(source)].append(source)
    # A folder that is a CMake project of its own is not in this build. The program's flags reach
    # every public header.
    default_flags = flags[Path("tools/cli")]
    every_unit = [
        Unit(folder, files, flags.get(folder, default_flags)) for folder, files in by_folder.items()
    ]
    units = [unit for unit in every_unit if not unit.record().exists()]
    print(f"{len(every_unit) - len(units)} of {len(every_unit)} folders passed before as they are")
    if not units:
        return True
    units.sort(key=Unit.size, reverse=True)

    CACHE.mkdir(parents=True, exist_ok=True)
    plugin = build_plugin()
    shown = set()  # A finding in a header comes up in every unit that includes it.
    with ThreadPoolExecutor(jobs) as pool:
        running = {pool.submit(unit.tidy, build, plugin): unit for unit in units}
        for done in as_completed(running):
            verdict, findings = done.result()
            print(f"{running[done].folder}/: {verdict}", flush=True)
            for finding in findings:
                headline = finding.partition("\n")[0]
                if headline not in shown:
                    shown.add(headline)
                    print(finding, end="")
    return not shown


def is_shell_script(file: Path) -> bool:
    with file.open("rb") as content:
        return re.match(rb"#!.*\b(ba)?sh\b", content.readline()) is not None


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="check only what is below these")
    parser.add_argument("--build", type=Path, required=True, help="a configured CMake tree")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-tidy", action="store_true", help="leave out clang-tidy, the slow one")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not folder.is_dir() or not project_files([folder]):
            parser.error(f"{folder} is not a folder of this project")

    files = project_files(arguments.folders)
    sources = [file for file in files if file.suffix in (".cpp", ".hpp")]
    python = [file for file in files if file.suffix == ".py"]
    # The others are clients that tests and benchmarks start, of a library that has no types.
    typed = [file for file in python if not is_below(file, ["tests", "benchmarks/kafka"])]
    checks: dict[str, Callable[[], bool]] = {
        "layering": lambda: check_layering(sources),
        "clang-format": lambda: check_with(["clang-format-19", "--dry-run", "--Werror"], sources),
        "shellcheck": lambda: check_with(["shellcheck"], list(filter(is_shell_script, files))),
        "ruff check": lambda: check_with(["ruff", "check", "--quiet"], python),
        "ruff format": lambda: check_with(["ruff", "format", "--quiet", "--diff"], python),
        "mypy": lambda: check_with(["mypy", "--strict", "--cache-dir=.cache/mypy"], typed),
        "clang-tidy": lambda: check_tidy(sources, arguments.build, arguments.jobs),
    }
    if arguments.no_tidy:
        del checks["clang-tidy"]
    failed = []
    for name, check in checks.items():
        print(f"==> {name}", flush=True)
        if not check():
            failed.append(name)
    print(f"Lint failed: {', '.join(failed)}" if failed else "Lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
