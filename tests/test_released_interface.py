"""A program written against a release keeps working, so no line leaves `released_interface.txt`."""

from pathlib import Path

from tests.interface import interface


def test_every_released_name_argument_option_preset_and_command_is_still_there():
    released = Path(__file__).with_name("released_interface.txt").read_text().splitlines()
    assert "evalcore.run(overrides at 0)" in released
    assert sorted(set(released) - interface()) == []
