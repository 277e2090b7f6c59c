"""What `make install` gives, used from outside the checkout."""

import re
from pathlib import Path

import pytest

EXAMPLE = r"""
#include <cubica_io.h>

int main(void) {
    cubica_recording *recording;
    cubica_signals x;
    cubica_model *model;
    int channels[] = {0, 1, 2};
    if (cubica_recording_open("x.npy", NULL, &recording, NULL) ||
        cubica_recording_signals(recording, channels, 3, &x, NULL) || cubica_fit(&x, NULL, &model, NULL))
        return 1;
    printf("%d components\n", cubica_model_components(model));
}
"""
FLAGS = "$(pkg-config --cflags --libs cubica-io)"
STATIC_FLAGS = (
    r"$(pkg-config --cflags --libs --static cubica-io | sed -E 's/-l(cubica(-io)?)\b/-l:lib\1.a/g')"
)


def test_the_program_finds_its_libraries(shell, prefix):
    version = shell("pkg-config --modversion cubica").strip()
    assert shell("env -u LD_LIBRARY_PATH cubica --version").startswith(f"cubica {version} ")
    assert shell(f"env -u LD_LIBRARY_PATH ldd {prefix}/bin/cubica").count(str(prefix)) == 2


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("cc", FLAGS), ("cc", STATIC_FLAGS), ("c++ -x c++", FLAGS)],
    ids=["shared", "static", "C++"],
)
def test_an_example_builds_and_runs(shell, mixture, compiler, flags):
    Path("example.c").write_text(EXAMPLE)
    assert shell(f"{compiler} -Wall -Werror example.c {flags} -o example && ./example") == "3 components\n"
    assert ("libcubica" in shell("ldd example")) == (flags == FLAGS)


@pytest.mark.parametrize("compiler", ["cc -x c -std=c11", "c++ -x c++ -std=c++11"])
def test_each_header_stands_alone(shell, prefix, compiler):
    installed = sorted(path.relative_to(prefix) for path in prefix.rglob("*.h"))
    root = Path(__file__).parents[2]
    assert installed == sorted(path.relative_to(root) for path in (root / "include").rglob("*.h"))
    headers = " ".join(str(prefix / path) for path in installed)
    shell(f"{compiler} -Wall -Wextra -pedantic -Werror -fsyntax-only {headers}")


def test_the_headers_names_are_exported_and_no_others(shell, prefix):
    def symbols(pattern, options):
        listing = shell(f"nm --defined-only {options} {' '.join(map(str, prefix.rglob(pattern)))}")
        return set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE))

    headers = "".join(path.read_text() for path in prefix.rglob("*.h"))
    assert symbols("*.so", "--dynamic") == set(
        re.findall(r"^CUBICA_API [^(]*?(cubica_\w+)\(", headers, re.MULTILINE)
    )
    assert [name for name in symbols("*.a", "--extern-only") if not re.match(r"cubica_|\.", name)] == []


def test_the_manual_page_has_all_of_the_help(cubica, prefix):
    page = (prefix / "share/man/man1/cubica.1").read_text()
    assert page.startswith(".TH CUBICA 1")
    words = set(re.sub(r"\\(&|f.)", "", page).replace("\\-", "-").split())
    commands = re.findall(r"^\.SS cubica (\w+)", page, re.MULTILINE)
    assert commands == re.findall(r"^  (\w+)", cubica("--help").stdout.split("Formats")[0], re.MULTILINE)
    for command in commands:
        assert set(cubica(command, "--help").stdout.split()) - words <= {
            "Usage:",
            "Options:",
            "Methods:",
            "Options",
            "fit.",
        }
