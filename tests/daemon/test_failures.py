import json

from memex_v1.daemon import failures


def test_the_log_is_bounded_and_keeps_the_newest(machine):
    for number in range(500):
        failures.record(machine.home, f"{number} " + "x" * 5000)
    assert failures.recent(machine.home)[-1].text.startswith("499 ")
    assert sum(log.stat().st_size for log in machine.home.glob("failures.*")) < 100_000


def test_a_torn_line_hides_no_other(machine):
    failures.record(machine.home, "two\nlines é \udcff")
    with (machine.home / "failures.log").open("ab") as log:
        log.write(b'\n[17, "cut sh\xff')
    failures.record(machine.home, "after")
    assert machine.failures() == "two\nlines é \udcff\nafter"


def test_a_spare_folder_that_others_can_enter_is_not_used(machine):
    absent = machine.root / "absent"
    failures.record(absent, "kept")
    assert [failure.text for failure in failures.recent(absent)] == ["kept"]
    (spare,) = (machine.root / "tmp").iterdir()
    spare.chmod(0o777)
    failures.record(absent, "dropped")
    assert failures.recent(absent) == []
    assert "dropped" not in (spare / "failures.log").read_text()


def test_an_exception_is_described_without_its_message():
    try:
        json.loads("{}")["PRIVATE"]
    except KeyError as error:
        text = failures.describe(error)
    assert text.startswith("KeyError at test_failures.py:") and "PRIVATE" not in text
