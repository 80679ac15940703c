"""The catalogue's formulas are text, so no compiler checks them. These tests do."""

import ast
import re

import pytest
from model_types import LISTING

CATALOGUE = LISTING["CATALOGUE"]
QUOTATION = r"'(?:[^']|'(?=[a-z]))*'"
TABLES = [table for table in LISTING["entries"]() if not table.startswith("refused")]
ENTRIES = [entry for table in TABLES for entry in LISTING["entries"]()[table]]
VARIABLES = {"FAMILY", "LAYER_OVERRIDE", "PAIRS"}


def source_of(*folders):
    paths = (path for folder in folders for path in (CATALOGUE.parent / folder).glob("*.c"))
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def formulas_of(entry):
    """The name that each rule gives, if any, and its formula without the words of its texts."""
    rules = re.sub(QUOTATION, "''", entry.rules)
    assert rules.count(";") == entry.rules.count(";"), f"a text has a semicolon in {entry.names}"
    assert not rules or rules.endswith(";"), entry.names
    for rule in rules.split(";")[:-1]:
        if not re.fullmatch(r" *(like|from) [\w-]+", rule):
            yield re.fullmatch(r" *(?:([\w.]+) = )?(.*)", rule).groups()


def as_python(formula):
    """Python has no `if` without an `else`, its `|` binds more tightly than `not`, and no part of
    its dotted names is a number."""
    formula = re.sub(r"(?<=[a-z])\.(?=\d)", "._", formula)
    return re.sub(r"\b(if|else)\b|\|", "or", formula)


def facts_in(text):
    return set(re.findall(r"\b[A-Z][A-Z0-9_]+\b(?<!_cycles)", text))


def test_each_formula_is_well_formed_and_calls_known_functions():
    table = source_of("rules").partition("} functions[] =")[2].partition(";")[0]
    functions = " ".join(re.findall(r'"(.*?)"', table)).split()
    for entry in ENTRIES:
        for _, formula in formulas_of(entry):
            assert not re.search(r"\b\d[\d.]*e", formula), f"an exponent in {formula}"
            assert len(re.findall(r"(?<!: )\{", formula)) <= 1, f"two objects in {formula}"
            for node in ast.walk(ast.parse(as_python(formula), mode="eval")):
                assert not isinstance(node, ast.NotIn | ast.Is | ast.IsNot | ast.Pow), formula
                if isinstance(node, ast.Compare):
                    assert len(node.ops) == 1, f"chained comparisons in {formula}"
                if isinstance(node, ast.Call):
                    assert node.func.id in functions, formula


def test_each_fact_is_both_given_and_read():
    given, read = set(VARIABLES), set(VARIABLES)
    for entry in ENTRIES:
        read |= set(re.findall(r"\{([A-Z_]+)\}", entry.rules))
        for name, formula in formulas_of(entry):
            given |= facts_in(name or "")
            read |= facts_in(formula)
    read |= set(re.findall(r'"([A-Z][A-Z0-9_]+)"', source_of("resolve", "json", "gguf"))) - {"GGUF"}
    assert read - given == set()
    # json/towers.c makes up the names of the facts that tell of a tower.
    assert {fact for fact in given - read if not fact.endswith(("_TYPE", "_CONFIG"))} == set()


@pytest.mark.parametrize("word", ["like", "from"])
def test_each_entry_that_is_named_exists(word):
    tables = [table for table in TABLES if table not in ("defaults", "architectures")]
    known = [name for table in tables for name in LISTING["names_in"](table)]
    assert len(known) == len(set(known)), "a trait has the name of a model type"
    for entry in ENTRIES:
        rules = re.sub(QUOTATION, "", entry.rules)
        assert set(re.findall(rf"\b{word} ([\w-]+)", rules)) <= set(known), entry.names
