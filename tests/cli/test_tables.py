"""Tables as people save them."""

from pathlib import Path

import numpy as np
import pytest

VALUES = np.round(np.random.default_rng(0).normal(size=(20, 3)) * 900, 2)


def rows(delimiter=",", form="{:.2f}".format, before=lambda t: []):
    return "".join(delimiter.join([*before(t), *map(form, row)]) + "\n" for t, row in enumerate(VALUES))


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


PLAIN = "a,b,c\n" + rows()
FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.strip(),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "thousands": "a;b;c\n" + rows(";", european),
    "quoted thousands": "a,b,c\n" + rows(form='"{:,.2f}"'.format),
    "tabs": PLAIN.replace(",", "\t"),
    "aligned": "   a   b   c\n" + rows(" ", "{:12.2f}".format),
    "all quoted": '"a","b","c"\n' + rows(form='"{:.2f}"'.format),
    "titles": "Session 4, eyes open\nSubject,12,\n\n" + PLAIN,
    "comments": "# made today\n" + PLAIN.replace("\n", "\n% more\n", 3),
    "blank rows": PLAIN.replace("\n", "\n,,\n\n", 4),
    "trailing delimiter": PLAIN.replace("\n", ",\n"),
    "units": "a,b,c\nuV,uV,uV\n" + rows(),
    "dashes for units": "a,b,c\n--,--,--\n" + rows(),
    "numpy": "# a b c\n" + rows(" ", "{:.18e}".format),
    "pandas": ",a,b,c\n" + rows(before=lambda t: [str(t)]),
    "R": '"a" "b" "c"\n' + rows(" ", before=lambda t: [f'"{t + 1}"']),
    "total below times": "time,a,b,c\n" + rows(before=lambda t: [str(t / 10)]) + "Total,1,2,3\n",
    "summaries below dates": "day,a,b,c\n"
    + rows(before=lambda t: [f"2024-01-{t + 1:02}"])
    + "\nMEAN:,1,2,3\nSD,4,5,6\n",
    "a label that is no summary": "kind,a,b,c\n" + rows(before=lambda t: ["mean" if t in (9, 18) else "go"]),
    "time and text": "Time (ms),note,a,b,c\n" + rows(before=lambda t: [str(4 * t), '"so, ""so""\nfar"']),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_signals(cubica, form):
    Path("t.csv").write_bytes(FORMS[form].encode())
    np.testing.assert_array_equal(cubica.values("t.csv", "--channels", "a,b,c"), VALUES)
    assert cubica.json("info", "t.csv")["signal_channels"] == 3


@pytest.mark.parametrize("header", ["", "0,1,2\n", '"7","3","5"\n'])
def test_no_row_is_lost_or_gained_without_names(cubica, header):
    Path("t.csv").write_text(header + rows())
    np.testing.assert_array_equal(cubica.values("t.csv"), VALUES)


def test_converting_makes_a_plain_table(cubica):
    Path("t.csv").write_text(FORMS["decimal commas"])
    cubica("convert", "t.csv", "-o", "plain.csv")
    np.testing.assert_array_equal(np.loadtxt("plain.csv", delimiter=",", skiprows=1), VALUES)


def test_times_give_the_rate(cubica):
    Path("t.csv").write_text("t,a,b,c\n" + rows(before=lambda t: [f"{t / 250:.3f}"]))
    info = cubica.json("info", "t.csv")
    assert (info["sample_rate"], info["kinds"][0]) == (250, "time")


@pytest.mark.parametrize("cell", ["", "NaN", "#N/A", "1.2.3", "inf"])
def test_a_missing_value_is_placed_or_dropped(cubica, cell):
    Path("t.csv").write_text(PLAIN.replace(f"{VALUES[5, 1]:.2f}", cell))
    assert 'row 7, column "b"' in cubica.refusal("convert", "t.csv", "-o", "t.npy")
    np.testing.assert_array_equal(cubica.values("t.csv", "--drop-missing"), np.delete(VALUES, 5, axis=0))
    np.testing.assert_array_equal(cubica.values("t.csv", "--channels", "a,3"), VALUES[:, [0, 2]])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"only,words\nin,here\n", "no rows of numbers"),
        (PLAIN.encode("utf-16"), "UTF-16"),
        (PLAIN.encode() + b"1,2\n", "row 22 has 2 cells"),
        (PLAIN.encode() + b"1,2,3,4\n", "row 22 has 4 cells"),
        (b"a\tb\n1,234\t5,678\n2,345\t6,789\n", "decimals or thousands"),
        (("time,a,b,c\n" + rows(before=lambda t: [str(t / 10)]) + "End,1,2,3\n").encode(), '"End"'),
    ],
)
def test_a_bad_table_names_the_cause(cubica, contents, cause):
    Path("t.csv").write_bytes(contents)
    assert cause in cubica.refusal("convert", "t.csv", "-o", "t.npy")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_written_numbers_read_back_to_the_same_bits(cubica, dtype):
    random = np.random.default_rng(2)
    x = (random.normal(size=(5000, 3)) * 10.0 ** random.integers(-36, 36, (5000, 3))).astype(dtype)
    np.save("x.npy", x)
    cubica("convert", "x.npy", "-o", "x.csv")
    np.testing.assert_array_equal(np.loadtxt("x.csv", dtype, delimiter=",", skiprows=1), x)
    np.testing.assert_array_equal(cubica.values("x.csv").astype(dtype), x)


def test_names_stay_text(cubica):
    Path("t.csv").write_text('=1+1,"b,""x""",../c\n' + rows())
    assert cubica("convert", "t.csv", "-o", "-").stdout.startswith('\'=1+1,"b,""x""","../c"\n')
    cubica("convert", "t.csv", "-o", "t.tsv")
    assert cubica.json("info", "t.tsv")["names"] == ["=1+1", 'b,"x"', "../c"]
    cubica("convert", "t.csv", "-o", "parts/")
    assert len(list(Path("parts").iterdir())) == 3


def test_a_row_for_each_channel(cubica):
    x = np.random.default_rng(3).normal(size=(3, 5000))
    np.savetxt("t.csv", x, delimiter=",")
    assert "--transpose" in cubica.refusal("separate", "t.csv", "-o", "s.npy")
    np.testing.assert_array_equal(cubica.values("t.csv", "--transpose"), x.T)


def test_standard_input(cubica):
    assert cubica("convert", "-", "-o", "-", input="a;b\n1,5;2\n-3;4,25\n").stdout == "a,b\n1.5,2\n-3,4.25\n"


@pytest.mark.parametrize(
    ("name", "signals", "samples", "rate"),
    [
        ("OpenBCI_GUI-v6-blinks-jawClench-alpha.txt", 8, 22490, 250),
        ("muse_lsl.csv", 4, 30732, 256),
        ("emotiv_eye_state.csv", 14, 14980, None),
    ],
)
def test_device_exports_need_no_option(cubica, real_data, name, signals, samples, rate):
    result = cubica.json("separate", real_data / "formats/csv" / name, "-o", "s.npy", "--method", "cubica34")
    assert (result["channels"], result["samples"], result["sample_rate"]) == (signals, samples, rate)
    assert result["left_out"]


@pytest.mark.parametrize(
    "text",
    [
        "a,1,2,3\nb,4,6,5\n",
        "1,2,3,\n4,6,5,\n",
        "a,1,2,3,\nb,4,6,5,\n",
        "a,1,2,3\nb,4,6,5\nTotal,5,8,8\n",
        ",t1,t2,t3,Sum\na,1,2,3,6\nb,4,6,5,15\n",
    ],
)
def test_a_transposed_rows_name_last_comma_and_totals_are_no_samples(cubica, text):
    Path("x.csv").write_text(text)
    assert cubica.values("x.csv", "--transpose").tolist() == [[1, 4], [2, 6], [3, 5]]
    assert cubica.values("x.csv", "--transpose", "--channels", 2).tolist() == [[4], [6], [5]]


LONG = np.random.default_rng(1).integers(-99999, 99999, size=(60000, 4)) / 100


def long_lines():
    return ["a,b,c,d", *(",".join(map(str, row)) for row in LONG.tolist())]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("place", [2, 31000, 60001])
@pytest.mark.parametrize("interruption", ["", "# 1,2,3,4"])
def test_a_long_table_is_read_in_order_around_a_line_that_is_no_row(cubica, ending, place, interruption):
    lines = long_lines()
    lines.insert(place, interruption)
    Path("t.csv").write_bytes((ending.join(lines) + ending).encode())
    np.testing.assert_array_equal(cubica.values("t.csv", "--threads", "3"), LONG)


def test_a_fault_deep_in_a_long_table_is_placed(cubica):
    lines = long_lines()
    lines[45000] = "1,2,,4"
    Path("t.csv").write_text("\n".join(lines))
    assert 'row 45001, column "c" is empty' in cubica.refusal("convert", "t.csv", "-o", "t.npy")


def test_threads_write_a_long_table_in_order(cubica):
    np.save("t.npy", LONG)
    cubica("convert", "t.npy", "-o", "t.csv", "--threads", "3")
    np.testing.assert_array_equal(np.loadtxt("t.csv", delimiter=",", skiprows=1), LONG)
