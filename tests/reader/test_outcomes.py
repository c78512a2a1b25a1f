import pytest

HEADER = "heat;T (°C);stress (MPa);life (h);Mo"
RUPTURED, RUNNING = "A;600;100;500;1", "A;600;50;9000;1"


def format_two_tests(header, first, second):
    quoted = second.replace('"', '""')
    return f'{HEADER};{header}\n{RUPTURED};{first}\n{RUNNING};"{quoted}"'


def split_durations(result):
    """The lives of the ruptures, and the times of the run-outs."""
    table = result.table.reindex(columns=["rupture_h", "stopped_h"])
    assert (table.count(axis=1) == 1).all()
    return table.rupture_h.dropna().tolist(), table.stopped_h.dropna().tolist()


@pytest.mark.parametrize(
    "life",
    [">900", "≥ 900 h", "900+", "900*", "(900)", "900 →", "900 (running)", "37.5 d, stopped"],
)
def test_marked_life_is_a_run_out(read, life):
    assert split_durations(read(f"{HEADER}\nA;600;50;{life};1\n{RUPTURED}")) == ([500], [900])


@pytest.mark.parametrize("life", ["run-out", "-", "", "#REF!", "900 UB"])
def test_test_with_no_time_still_gives_its_heats_composition(read, life):
    result = read(f"{HEADER}\nA;600;50;{life};1\nA;600;100;500;")
    assert result.table[["rupture_h", "Mo"]].to_numpy().tolist() == [[500, 1]]
    assert result.exclusions[0].endswith("row 2.")


@pytest.mark.parametrize(
    ("header", "ruptured", "run_out"),
    [
        ("Status", "Ruptured", "running"),
        ("Status", "", "Discontinued"),
        ("Result", "broken", "not broken"),
        ("Censored", "0", "1"),
        ("Ruptured?", "TRUE", "FALSE"),
        ("Run-out", "", "yes"),
        ("Remarks", "ductile", "test stopped, no rupture"),
        ("Status (1 = ruptured, 0 = running)", "1", "0"),
        ("Flag (1 = run-out)", "0", "1"),
        ("Status at end of 2020", "failed", "running"),
        ("Qualifier", "=", ">"),
    ],
)
def test_known_statuses(read, header, ruptured, run_out):
    assert split_durations(read(format_two_tests(header, ruptured, run_out))) == ([500], [9000])


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Status", "failed", ""),
        ("Failed", "x", ""),
        ("Notes", "", "void"),
        ("Foo", "", "Invalid test"),
    ],
)
def test_void_and_unmarked_tests_are_excluded(read, header, first, second):
    result = read(format_two_tests(header, first, second))
    assert split_durations(result) == ([500], [])
    assert result.exclusions[0].endswith("row 3.")


def test_status_overrides_a_star_but_not_a_contradiction(read):
    text = format_two_tests("Status", "failed", "failed")
    assert split_durations(read(text.replace("9000", "9000*"))) == ([500, 9000], [])
    assert "both a rupture and a run-out" in read(text.replace("9000", ">9000")).exclusions[0]


@pytest.mark.parametrize("header", ["Remarks", "Zustand", "Status", "", "-a=b $x"])
@pytest.mark.parametrize(
    "remark",
    ["UB", "test halted", "läuft noch", "ruptured; extensometer stopped", 'a "b", c=$d!', "試験中"],
)
def test_unknown_status_is_queried_and_each_choice_works(read_error, read_choices, header, remark):
    text = format_two_tests(header, "ruptured" * (header == "Status"), remark)
    message = read_error(text)
    assert "row 3" in message
    outcomes = [split_durations(result) for result in read_choices(text)]
    assert outcomes == [([500], [9000]), ([500], []), ([500, 9000], [])]


@pytest.mark.parametrize("header", ["Status", "Bruch"])
@pytest.mark.parametrize(("ruptured", "run_out"), ["10", "RC"])
def test_coded_status_needs_its_key(read, read_error, header, ruptured, run_out):
    text = format_two_tests(header, ruptured, run_out)
    assert "may mean that the test did not rupture" in read_error(text)
    for choice in (f"ruptured {ruptured}", f"run-out {run_out}"):
        assert split_durations(read(text, columns={header: choice})) == ([500], [9000])


def test_stated_rupture_suppresses_queries_without_a_keyword(read, read_error):
    text = f"{HEADER};Status;Remarks\n{RUPTURED};ruptured;checked"
    assert split_durations(read(text)) == ([500], [])
    assert "may mean" in read_error(text.replace("checked", "furnace fault so invalid"))


@pytest.mark.parametrize("header", ["Fracture location", "Failure location"])
def test_options_are_printed_for_the_rarest_word(read, read_error, parse_options, header):
    text = format_two_tests(header, "weld", "UB") + "\nA;600;90;700;1;weld"
    assert split_durations(read(text, **parse_options(read_error(text)))) == ([500, 700], [9000])


def test_status_codes_accumulate(read, read_error, parse_options):
    text = (
        format_two_tests("Remarks", "", "UB") + "\nA;600;70;3;1;ungültig\nA;600;40;9500;1;running"
    )
    assert "'UB'" in read_error(text, columns={"Remarks": "void ungültig"})
    typed = '--column "Remarks=void ungültig" --column "Remarks=run-out UB"'
    assert split_durations(read(text, **parse_options(typed))) == ([500], [9000, 9500])


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Thermocouple status", "failed", "running"),
        ("Lab", "Kobe", "Leeds"),
        ("Probe", "S-1", "S-2"),
        ("Werkstoff", "ferritic", "ferritic"),
    ],
)
def test_columns_that_describe_a_test_are_not_queried(read, header, first, second):
    assert split_durations(read(format_two_tests(header, first, second))) == ([500, 9000], [])


def test_run_outs_under_a_heading_or_on_their_own_sheet(read):
    text = f"{HEADER}\nTests still running:\n{RUNNING}\nRuptured\n{RUPTURED}"
    assert split_durations(read(text)) == ([500], [9000])
    sheets = {"Data": RUPTURED, "Run-outs": RUNNING}
    sheets = {name: [HEADER.split(";"), row.split(";")] for name, row in sheets.items()}
    assert split_durations(read(sheets)) == ([500], [9000])


def test_heading_after_run_outs_or_with_unknown_text_is_queried(read_error, read_choices):
    text = (
        f"{HEADER}\nSeries 1\n{RUPTURED}\nTests still running\n{RUNNING}\nSeries 2\nA;600;90;700;1"
    )
    outcomes = [split_durations(result) for result in read_choices(text)]
    assert outcomes == [([500], [9000, 700]), ([500], [9000]), ([500, 700], [9000])]
    assert "'Laufende Versuche'" in read_error(
        f"{HEADER}\n{RUPTURED}\nLaufende Versuche\n{RUNNING}"
    )


def test_test_that_has_only_a_heat_and_a_status_is_no_header(read):
    result = read(f"{HEADER};Status\n{RUPTURED};failed\nB;;;;;running\n{RUNNING};failed")
    assert split_durations(result) == ([500, 9000], [])


def test_run_outs_alone_raise(read_error):
    assert "no ruptured test. Excluded (run-outs): row 2" in read_error(
        f"{HEADER}\nA;600;50;>900;1"
    )
