"""The pass-through's table names functions by text, so a misspelling would compile."""

import re

from pycparser import c_generator

from testbed import LIBRARY, REPO
from testbed.header import functions
from testbed.run import run

TABLE = (REPO / "src/abi/passthrough/routes.rs").read_text()


def test_every_name_is_an_export_with_one_row():
    exports = run("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout.split()
    assert set(re.findall(r'"(\w*)"', TABLE)) <= set(exports)
    rows = re.findall(r'^    \("(\w+)",', TABLE, re.MULTILINE)
    assert len(set(rows)) == len(rows) == len(re.findall(r"\bby\([A-Z]", TABLE))


def test_an_older_name_takes_the_same_arguments():
    parameters = {
        function.name: re.sub(r"\w+(?=,|$)", "", c_generator.CGenerator().visit(function.type.args))
        for function in functions(REPO / "include/nvml.h")
    }
    renamed = re.findall(r'\("(\w+)",\s+by\(\w+\)\.formerly\("(\w+)"\)', TABLE)
    assert len(renamed) == TABLE.count(".formerly(") > 0
    for new, old in renamed:
        assert parameters[new] == parameters[old]
