"""The checks of `./dev lint`: layering, clang-format, shellcheck, ruff and clang-tidy."""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

LAYERS = ["messages", "actors", "runtime"]
INCLUDE_ROOTS = [Path(), *(Path(layer, "include") for layer in LAYERS)]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
STANDARD_HEADER = re.compile(r"[a-z_]+")
FINDING = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error):)", re.MULTILINE)
CLANG_TIDY = "clang-tidy-19"


def project_files(folders):
    """All that git tracks or would track, below the folders."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted({Path(name) for name in names if Path(name).is_file()})


@functools.cache
def includes(file):
    """For each #include, its name and the project's file of that name, or None."""
    found = []
    for name in INCLUDE.findall(file.read_text()):
        places = (root / name for root in [file.parent, *INCLUDE_ROOTS])
        found.append((name, next((place for place in places if place.is_file()), None)))
    return found


def with_headers(files):
    """The files, and every file of the project that they include at any depth."""
    seen, waiting = set(), list(files)
    while waiting:
        file = waiting.pop()
        if file not in seen:
            seen.add(file)
            waiting += [target for _, target in includes(file) if target]
    return sorted(seen)


def is_public(file):
    return file.parts[0] in LAYERS and file.parts[1] == "include"


def layering_faults(file):
    layer = file.parts[0]
    if layer not in LAYERS:
        return
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for name, target in includes(file):
        if target and target.parts[0] not in allowed:
            yield f"includes {target}, but {layer}/ may use only {', '.join(allowed)}"
        fit_for_public = (
            is_public(target)
            if target
            else STANDARD_HEADER.fullmatch(name) or name.startswith(("caf/", "spdlog/", "catch2/"))
        )
        if is_public(file) and not fit_for_public:
            yield f"is a public header, and includes {name}, which its users may not have"
    if layer != "runtime" and file.suffix == ".cpp":
        barred = ("asio", "zookeeper/") + (() if file.stem.endswith("_actor") else ("caf/",))
        for header in with_headers([file]):
            for name, _ in includes(header):
                if name.startswith(barred):
                    yield f"is logic, and reaches <{name}> in {header}"


def check_layering(sources):
    faults = [f"{file}: {fault}" for file in sources for fault in layering_faults(file)]
    for fault in faults:
        print(fault)
    return not faults


def check_with(command, files):
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


def flags_by_folder(build):
    """The build's include paths and definitions. Its other flags are for GCC."""
    flags = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        wanted = (word for word in words if word.startswith(("-I", "-isystem", "-D", "-std=")))
        file = Path(entry["file"])
        # A unity file stands for the folder whose sources it includes.
        source = Path(INCLUDE.findall(file.read_text())[0]) if "Unity" in file.parts else file
        flags[source.parent].update(dict.fromkeys(wanted))
    return {folder: list(words) for folder, words in flags.items()}


class Unit:
    """One folder's sources as one translation unit.

    clang-tidy spends most of its time in the headers of CAF, Catch2 and Asio. This way it goes
    through them once for each folder, and not once for each file.
    """

    def __init__(self, folder, sources, flags, build):
        self.folder = folder
        self.sources = sources
        self.flags = flags
        self.file = build / "lint" / ("-".join(folder.parts) + ".cpp")
        self.record = self.file.with_suffix(".passed")

    def size(self):
        return sum(source.stat().st_size for source in self.sources)

    def fingerprint(self, tool_version):
        digest = hashlib.sha256(repr([tool_version, self.flags, self.sources]).encode())
        for file in [Path(".clang-tidy"), Path(__file__), *with_headers(self.sources)]:
            digest.update(file.read_bytes())
        return digest.hexdigest()

    def tidy(self, tool_version):
        """Returns a verdict in words, and the findings."""
        fingerprint = self.fingerprint(tool_version)
        if self.record.exists() and self.record.read_text() == fingerprint:
            return "unchanged since it passed", []
        self.file.parent.mkdir(exist_ok=True)
        self.file.write_text("".join(f'#include "{s.resolve()}" // NOLINT\n' for s in self.sources))
        start = time.monotonic()
        command = [CLANG_TIDY, "--quiet", "--config-file=.clang-tidy", self.file, "--", *self.flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        took = f"in {time.monotonic() - start:.0f} s"
        if result.returncode != 0:
            findings = [text for text in FINDING.split(result.stdout) if text]
            return f"FAILED {took}", findings or [f"{result.stderr}status {result.returncode}\n"]
        self.record.write_text(fingerprint)
        return f"passed {took}", []


def check_tidy(sources, build, jobs):
    flags = flags_by_folder(build)
    by_folder = defaultdict(list)
    for source in sources:
        if source.suffix == ".cpp":
            by_folder[source.parent].append(source)
    # A folder that is a CMake project of its own is not in this build.
    default_flags = flags[Path("runtime").resolve()]
    units = [
        Unit(folder, files, flags.get(folder.resolve(), default_flags), build)
        for folder, files in by_folder.items()
    ]
    units.sort(key=Unit.size, reverse=True)

    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    shown = set()  # A finding in a header comes up in every unit that includes it.
    with ThreadPoolExecutor(jobs) as pool:
        running = {pool.submit(unit.tidy, version): unit for unit in units}
        for done in as_completed(running):
            verdict, findings = done.result()
            print(f"{running[done].folder}/: {verdict}")
            for finding in findings:
                headline = finding.partition("\n")[0]
                if headline not in shown:
                    shown.add(headline)
                    print(finding, end="")
    return not shown


def is_shell_script(file):
    with file.open("rb") as content:
        return re.match(rb"#!.*\b(ba)?sh\b", content.readline()) is not None


def main():
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="check only what is below these")
    parser.add_argument("--build", type=Path, required=True, help="a configured CMake tree")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-tidy", action="store_true", help="leave out clang-tidy, the slow one")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for folder in arguments.folders:
        if not folder.is_dir() or not project_files([folder]):
            parser.error(f"{folder} is not a folder of this project")

    files = project_files(arguments.folders)
    sources = [file for file in files if file.suffix in (".cpp", ".hpp")]
    python = [file for file in files if file.suffix == ".py"]
    checks = {
        "layering": lambda: check_layering(sources),
        "clang-format": lambda: check_with(["clang-format-19", "--dry-run", "--Werror"], sources),
        "shellcheck": lambda: check_with(["shellcheck"], list(filter(is_shell_script, files))),
        "ruff check": lambda: check_with(["ruff", "check", "--quiet"], python),
        "ruff format": lambda: check_with(["ruff", "format", "--quiet", "--diff"], python),
        "clang-tidy": lambda: check_tidy(sources, arguments.build, arguments.jobs),
    }
    if arguments.no_tidy:
        del checks["clang-tidy"]
    failed = []
    for name, check in checks.items():
        print(f"==> {name}")
        if not check():
            failed.append(name)
    print(f"Lint failed: {', '.join(failed)}" if failed else "Lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
