"""Classify tests as ruptured, run-out or void. An unknown word is queried only on evidence."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammainc

from analysis.reader.cells import FOOTNOTE, RUN_OUT, match_texts
from analysis.reader.headers import EQUIPMENT, STATUSES, ColumnRole, parse_role
from analysis.reader.layout import NO_ROLE, Region
from analysis.reader.options import raise_role_choice
from analysis.schema import ELEMENT_NAMES, list_elements
from analysis.units import split_tokens

# `columns` accepts these as headers, for evidence outside any column.
PSEUDO_HEADERS = FORMAT, HEADINGS, TIES = "life format", "headings", "tied lives"
_UNKNOWN, _BLANK = "?", "(blank)"
_PHRASES = {
    "ruptured": "rupture[ds]?|fail(?:ed|ures?)?|broken?|fractured?|burst|finished|completed?"
    "|uncensored|not censored",
    "run-out": RUN_OUT,
    "void": "void|invalid|not valid",
    "": r"=|ok|valid|checked|\W*(?:ductile|brittle).*|\w+granular|mixed|cavitation|necking"
    r"|shear|cup.*cone|(?:table|fig|figure) ?\d\w*"
    r"|(?:cross.?)?weld(?:ment)?|(?:weld|base|parent)(?: metal)?|[bw]m|haz|type iv|",
}
_CLAUSE = r"((creep|tests?|specimens?|still|was) )*(%s)( tests?)?( (at|after) [\d ]+h(r|our)?s?)?"
_KEYWORD = rf"(?i)(?!(ruptured|failed|broken?)\b).*\b(?:{RUN_OUT}|void|invalid)\b.*"
_TRUE, _FALSE = ("1", "y", "yes", "true", "x", "✓", "✔", "*"), ("0", "n", "no", "false")
_REMARKS = re.compile(r"remark|comment|\bnotes?\b|observation|bemerk|remarque|備考|备注")
# Such columns identify a test, and do not say how it ended.
_LABELS = re.compile(
    r"^(?!.*(stat[eu]|condition|fail|ruptur|fractur|break|result|\bend))"
    r".*(specimen|sample|\b(id|no|ref|labs?)\b"
    r"|laborator|source|reference|author|operator|product|form\b|orientation|direction|supplier"
    r"|manufactur|treatment|cool|date|standard|location|structure|atmosphere|project|name|weld)"
)


class _Source(NamedTuple):
    """A column, or other text per row, that may say how each test ended."""

    label: str
    texts: pd.Series
    role: ColumnRole = NO_ROLE
    is_status: bool = False  # Every unknown text is queried.
    is_label: bool = False  # An unknown text is queried only if it contains a known outcome.
    is_suspect: pd.Series | bool = False  # the rows that are queried without further evidence


@lru_cache(maxsize=4096)
def parse_status(text: str) -> str:
    """Return the outcome that `text` states, "" for none, or "?" if a clause is unknown.

    >>> parse_status("Test stopped, no rupture"), parse_status("UB"), parse_status("OK")
    ('run-out', '?', '')
    """
    outcomes = {
        next((k for k, p in _PHRASES.items() if re.fullmatch(_CLAUSE % p, c.strip())), _UNKNOWN)
        for c in re.split(r"[;:,.!()]| - ", unicodedata.normalize("NFKC", text).casefold())
    }
    return _UNKNOWN if len(outcomes - {""}) > 1 else max(outcomes)


def classify_outcomes(
    region: Region, tests: pd.DataFrame, roles: Mapping[str, str]
) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """Return a mask of run-outs per sign, and a mask of rows to exclude per reason.

    `tests` holds the rows of `region` that have a valid life, and `roles` is the user's `columns`.
    """
    keys = list(tests.filter(["heat", "grade", *list_elements(tests), "temperature_k"]))
    isotherms = tests.groupby(keys, dropna=False, sort=False).ngroup()
    tests = tests.filter(["heat", "stress_mpa", "rupture_h"]).assign(isotherm=isotherms)
    lives = region.get_cells(life := region.find_columns("rupture_h")[0])
    run_outs, exclusions = {f"the mark under {life.label!r}": lives.mark == "above"}, {}
    is_ruptured = pd.Series(False, region.rows)
    sources = [(source, _parse_outcomes(source)) for source in _list_sources(region, tests, roles)]
    for source, outcomes in sources:
        run_outs[repr(source.label)] = outcomes == "run-out"
        exclusions[f"void, by {source.label!r}"] = outcomes == "void"
        is_ruptured |= source.is_status & (outcomes == "ruptured")
    run_outs["a life that is starred or in brackets"] = (lives.mark == "star") & ~is_ruptured
    is_censored = pd.DataFrame(run_outs).any(axis=1)
    exclusions["called both a rupture and a run-out"] = is_censored & is_ruptured
    is_open = region.rows.isin(tests.index) & ~is_censored & ~pd.DataFrame(exclusions).any(axis=1)
    for (label, texts, role, is_status, is_label, is_suspect), outcomes in sources:
        has_ruptures, is_blank = any(outcomes == "ruptured"), (texts == "") & (outcomes == "")
        exclusions[f"no status under {label!r}"] = is_open & is_blank & (is_status and has_ruptures)
        if not (mask := is_open & (outcomes == _UNKNOWN)).any():
            continue
        unknowns = texts[mask].value_counts().index.tolist()
        suspects = [] if is_label else _find_censored_values(texts[is_open], unknowns, tests)
        choices = ["run-out", "void", "ruptured"]
        if not is_status:
            has_evidence = (mask & is_suspect | is_open & texts.isin(suspects)) & ~is_ruptured
            mask = has_evidence | (mask & match_texts(texts, _KEYWORD))
        elif not has_ruptures and is_blank.mean() < 0.5:  # One of the words must mean a rupture.
            suspects = [word for word in suspects if word] or unknowns[1:]
            mask, choices = (
                mask & texts.isin(suspects or unknowns),
                choices[:: 1 if suspects else -1],
            )
        if mask.any():
            row, earlier = mask.idxmax(), "".join(f"{name} {code}; " for name, code in role.codes)
            codes = ",".join(_normalise_code(text) or _BLANK for text in texts[mask].unique())
            choices = [f"{earlier}{choice} {codes}" for choice in choices]
            choices[2:] = choices[2:] if is_status else [f"{earlier}remark"]
            choices += [label.title()] * (label.title() in ELEMENT_NAMES)
            message = f"{region.locate_row(row)}: {texts[row][:60]!r} under {label!r} may mean that"
            message += f" the test did not rupture at {lives.text[row]} ({mask.sum():,} in all)."
            raise_role_choice(message, label, choices)
    return run_outs, exclusions


def _list_sources(region: Region, tests: pd.DataFrame, roles: Mapping) -> Iterator[_Source]:
    for column in [c for c in region.columns if c.name in ("", "remark", *STATUSES)]:
        cells, role = region.get_cells(column), column.role
        header = " ".join(split_tokens(column.label))
        texts = cells.text.mask(cells.is_missing & ~cells.text.isin(["*", "?"]), "")
        if (is_remark := _REMARKS.search(header)) or column.name:
            is_status = role.name in STATUSES or ("ruptured" in dict(role.codes) and not is_remark)
            yield _Source(column.label, texts, role, is_status)
        elif not EQUIPMENT.search(header):
            is_flag = (cells.point.fillna(cells.comma).isin([0, 1]) | (texts == "")).all()
            texts = texts.mask(cells.is_number & ~is_flag, "")
            is_id = not is_flag and match_texts(texts, r".*\d.*").all()
            yield _Source(column.label, texts, is_label=bool(is_id or _LABELS.search(header)))
    sheet, lives = region.sheet, region.get_cells(life := region.find_columns("rupture_h")[0])
    formats = pd.Series("", region.rows, object)
    for row in lives.index[lives.mark == "superscript"]:
        formats[row] = "".join(FOOTNOTE.findall(lives.text[row]))
    formats += "" if sheet.styles is None else sheet.styles[region.rows - 1, life.index]
    formats *= formats.nunique() > 1  # A format that all lives share marks none.
    for label, (texts, is_suspect) in {
        FORMAT: (formats, match_texts(formats, ".*(marked|struck out).*")),
        HEADINGS: _find_headings(region, tests),
        TIES: (lives.text.where(region.rows.isin(_find_tied_lives(tests)), ""), True),
    }.items():
        role = parse_role(label, roles[label], "") if label in roles else NO_ROLE
        if role.name != "ignore" and any(texts != ""):
            yield _Source(label, texts, role, is_suspect=is_suspect)
    if parse_status(sheet.name) not in ("", _UNKNOWN):
        yield _Source(f"sheet {sheet.name}", pd.Series(sheet.name, region.rows))


def _find_headings(region: Region, tests: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return the nearest single-cell text above each row, and whether it follows run-outs."""
    sheet, heats = region.sheet, tests.get("heat", ())
    rows, columns = np.nonzero(sheet.is_filled & (sheet.is_filled.sum(axis=1, keepdims=True) == 1))
    cells = sheet.cells.take(sheet.codes[rows, columns]).set_axis(rows + 1)
    texts = cells.text[~cells.is_number & ~cells.is_missing & ~cells.text.isin(heats)]
    outcomes = texts.map(parse_status).loc[lambda outcomes: outcomes != _UNKNOWN]
    is_title = (texts.index <= region.header.stop) & ~texts.index.isin(outcomes.index)
    headings = texts[~is_title].reindex(region.rows, method="ffill").fillna("")
    return headings, outcomes.reindex(region.rows, method="ffill") == "run-out"


def _find_tied_lives(tests: pd.DataFrame) -> pd.Index:
    """Return the rows whose life is shared by more tests than rounding explains."""
    distinct = tests.drop_duplicates()
    is_longest = distinct.rupture_h >= distinct.groupby("isotherm").rupture_h.transform("max")
    counts = (ties := is_longest.groupby(distinct.rupture_h)).size()
    # Ties by rounding are Poisson, at a rate that the 20 nearest other lives indicate.
    window = (counts > 1).rolling(21, min_periods=1, center=True)
    rate = -np.log1p(-((window.sum() - 1) / (window.count() - 1)).fillna(1).clip(0.02, 0.99))
    rate += 2 * (counts.rolling(21, min_periods=1, center=True).median() - 1)  # if most are tied
    expected_count = len(counts) * gammainc(counts - 1, rate)
    is_tied = expected_count < np.where(ties.mean() >= 0.8, 0.05, 1e-4 * (counts.index % 10 == 0))
    return tests.index[tests.rupture_h.isin(counts[is_tied & (counts > 2)].loc[100:].index)]


def _find_censored_values(texts: pd.Series, unknowns: list[str], tests: pd.DataFrame) -> list[str]:
    """Return those `unknowns` of `texts` whose `tests` behave like censored tests.

    Their lives are tied, or they are the longest or lowest-stress tests of their isotherms more
    often than one of that many words would be by chance. Beside a single word, a blank counts too.
    """
    tests = tests.loc[texts.index].assign(text=texts).drop_duplicates()
    isotherms = tests.groupby("isotherm")
    count = tests.groupby(["isotherm", "text"]).text.transform("size")
    chance = count / isotherms.text.transform("size")
    rank = np.minimum(isotherms.rupture_h.rank("max", False), isotherms.stress_mpa.rank("max"))
    # A sentence, or a phrase on many tests of one isotherm, describes a series of specimens.
    is_code = tests.text.str.count(" ") < np.where(count > 3, 1, 4)
    is_extreme = (rank <= count) & (chance < 1) & is_code
    is_tied = tests.groupby("rupture_h").text.transform("nunique") == 1
    evidence = {"extreme": is_extreme, "tied": is_tied & tests.rupture_h.duplicated()}
    evidence |= {"comparable": chance < 1, "log_chance": np.log(chance) * is_extreme, "rows": 1}
    sums = pd.DataFrame(evidence).groupby(tests.text).sum()
    is_censored = sums.extreme >= np.maximum(0.8 * sums.comparable, sums.rows / 2)
    is_censored &= sums.log_chance <= -np.log(len(unknowns))
    is_censored = (is_censored | (sums.tied >= sums.rows / 2)) & (sums.rows <= 0.6 * len(tests))
    return list({*sums.index[is_censored]} & {*unknowns, *[""] * (len(sums) == 2)})


def _normalise_code(text: str) -> str:
    """Return `text` as it is listed in a role, where commas, semicolons and = are separators."""
    return " ".join(re.sub(r"[,;=]", " ", re.sub(r"^(\d+)[.,]0+$", r"\1", text)).split())


def _parse_outcomes(source: _Source) -> pd.Series:
    """Return the outcome of each text of `source`: by the user's codes, then by known words."""
    role, sides = source.role, {"ruptured", "run-out"}
    pairs = [(code, name) for name, codes in role.codes for code in codes.split(",") if code]
    codes = {_normalise_code(code).casefold().replace(_BLANK, ""): name for code, name in pairs}
    # Once one side is listed, the remaining unknown words are the other side.
    others = sides - {*codes.values()}
    default = "" if ("remark", "") in role.codes else others.pop() if len(others) == 1 else _UNKNOWN
    for opposite in sides - {role.name} if role.name in sides else ():
        codes = dict.fromkeys(_TRUE, role.name) | dict.fromkeys(_FALSE, opposite) | codes
    texts = pd.Series(source.texts.unique(), source.texts.unique(), object)
    outcomes = texts.map(parse_status).replace(_UNKNOWN, default)
    coded = texts.map(lambda text: codes.get(_normalise_code(text).casefold(), ""))
    return source.texts.map(outcomes.where(coded == "", coded))
