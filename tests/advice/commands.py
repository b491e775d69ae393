"""Run a command in this process, as the command line would."""

import json

import typer
from typer.testing import CliRunner

from cext3.cli.compare import compare
from cext3.cli.creators import creators
from cext3.cli.lift import lift
from cext3.cli.promote import promote

APP = typer.Typer()
for command in (compare, creators, promote, lift):
    APP.command()(command)


def invoke(*words):
    result = CliRunner().invoke(APP, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def answer(*words):
    return json.loads(invoke(*words, "--json").stdout)
