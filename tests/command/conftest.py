import pytest

from analysis.command.cli import main


@pytest.fixture
def run(capsys):
    """Call the command, and return its exit status, standard output and standard error."""

    def run_command(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run_command


@pytest.fixture
def clean_csv(inputs):
    return inputs / "clean.csv"
