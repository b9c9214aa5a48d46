"""The policy and the decision, on findings made by hand: no git, no disk and no daemon."""

from dataclasses import replace

import pytest

from memex_v1.code.changes import Change
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.snapshot import PendingRead
from memex_v1.guard.verdict.decision import Told, decide
from memex_v1.guard.verdict.finding import (
    CodeFinding,
    Extent,
    FactFinding,
    Region,
    Role,
    Trait,
    WorkFinding,
)
from memex_v1.guard.verdict.policy import ADVISE, HOLD, PASS, RULES, TABLE, Occasion, judge
from memex_v1.knowledge.answers.packet import Item
from memex_v1.repo.config import parse

OLD = "def price(item):\n    return 1\n\n\ndef label(item):\n    return 1\n"
NEW = OLD.replace("1", "2")


def region(path, text, name):
    source = Source.of(path, text)
    symbol = source.outline.symbols[name]
    return Region(path, source, symbol.rows, symbol)


def code(role=Role.USED, change=Change.BODY, extent=Extent.BODY, name="price", path="lib.py"):
    return CodeFinding(role, region(path, OLD, name), region(path, NEW, name), change, extent)


def work(role=Role.DISCARDED, text=NEW):
    return WorkFinding(role, region("lib.py", OLD, "price"), region("lib.py", text, "price"))


def fact(role):
    return FactFinding(role, "app.py", (Item("[d1] decision", fact="d1"),))


def verdict(finding, config="", told=None, occasion=Occasion.BEFORE_CALL):
    return decide([finding], occasion, parse(config.encode()), told or Told(), ["app.py"]).verdict


def named(finding, this_turn=False):
    key = finding.path, finding.key
    return Told({key: finding.digest}, [key] if this_turn else [])


def test_every_role_has_a_row_and_every_trait_a_rule():
    assert set(TABLE) == set(Role)
    assert {rule.trait for rule in RULES.values()} == set(Trait) - {Trait.USES_FIT, Trait.BY_NAME}


@pytest.mark.parametrize(
    ("role", "breaking", "in_a_seen_body", "in_an_unseen_body"),
    [
        (Role.OVERWRITTEN, HOLD, HOLD, HOLD),
        (Role.SHIFTED, HOLD, HOLD, HOLD),
        (Role.REPLACED, HOLD, HOLD, HOLD),
        (Role.CALLER, HOLD, HOLD, HOLD),
        (Role.TAKEN, HOLD, HOLD, HOLD),
        (Role.COVERED, HOLD, HOLD, HOLD),
        (Role.USED, HOLD, HOLD, PASS),
        (Role.NEARBY, HOLD, ADVISE, PASS),
        (Role.ANNOTATED, HOLD, ADVISE, PASS),
        (Role.GUESSED, HOLD, PASS, PASS),
        (Role.DEPENDENCY, ADVISE, ADVISE, ADVISE),
        (Role.UNMERGED, ADVISE, PASS, PASS),
        (Role.SEEN, ADVISE, ADVISE, PASS),
    ],
)
def test_the_verdict_on_code(role, breaking, in_a_seen_body, in_an_unseen_body):
    for change in (Change.REMOVED, Change.RENAMED, Change.MOVED, Change.INTERFACE):
        assert {verdict(code(role, change, extent)) for extent in Extent} == {breaking}
    for change in (Change.EXTENDED, Change.BODY):
        assert verdict(code(role, change, Extent.BODY)) is in_a_seen_body
        assert verdict(code(role, change, Extent.SIGNATURE)) is in_an_unseen_body
        assert verdict(code(role, change, Extent.USE)) is in_an_unseen_body


def test_the_verdict_on_work_and_facts():
    roles = Role.DISCARDED, Role.STASHED, Role.REWRITTEN, Role.COMMITTED
    assert {verdict(work(role)) for role in roles} == {HOLD}
    assert verdict(work(Role.LOST)) is ADVISE
    assert verdict(fact(Role.REVERSED)) is HOLD
    assert verdict(fact(Role.DECIDED)) is ADVISE


@pytest.mark.parametrize(
    ("trait", "change", "lowered_to", "still_holds"),
    [
        (Trait.QUALIFIER, Change.INTERFACE, PASS, Change.REMOVED),
        (Trait.INDIRECT, Change.RENAMED, PASS, Change.INTERFACE),
        (Trait.HARMLESS, Change.INTERFACE, PASS, None),
        (Trait.FAR_APART, Change.BODY, ADVISE, Change.INTERFACE),
        (Trait.OVERRIDDEN, Change.BODY, PASS, Change.INTERFACE),
        (Trait.RESPELLED, Change.BODY, PASS, None),
        (Trait.OWN_COMMAND, Change.BODY, PASS, Change.INTERFACE),
        (Trait.OWN_EDIT, Change.REMOVED, PASS, None),
    ],
)
def test_a_rule_lowers_a_hold(trait, change, lowered_to, still_holds):
    assert verdict(code(change=change)) is HOLD
    assert verdict(code(change=change).with_trait(trait)) is lowered_to
    assert verdict(code(Role.REPLACED, change, Extent.SIGNATURE).with_trait(trait)) is PASS
    if still_holds:
        assert verdict(code(change=still_holds).with_trait(trait)) is HOLD


@pytest.mark.parametrize("role", [Role.USED, Role.NEARBY, Role.GUESSED, Role.UNMERGED])
@pytest.mark.parametrize("extent", Extent)
def test_a_new_interface_that_the_uses_fit_counts_as_a_changed_body(role, extent):
    fitting = code(role, Change.INTERFACE, extent).with_trait(Trait.USES_FIT)
    assert verdict(fitting) is verdict(code(role, Change.BODY, extent))


def test_a_rule_never_raises_a_verdict():
    assert verdict(code(Role.GUESSED).with_trait(Trait.FAR_APART)) is PASS


@pytest.mark.parametrize(
    ("occasion", "expected"),
    [
        (Occasion.BEFORE_CALL, [HOLD, HOLD, ADVISE, PASS]),
        (Occasion.AFTER_CALL, [ADVISE, ADVISE, PASS, PASS]),
        (Occasion.PAUSE, [ADVISE, ADVISE, ADVISE, PASS]),
        (Occasion.FINISH, [ADVISE, PASS, PASS, PASS]),
    ],
)
def test_only_a_call_that_has_not_run_is_held(occasion, expected):
    findings = [code(change=Change.INTERFACE), code(), code(Role.NEARBY), code(Role.GUESSED)]
    assert [judge(finding, occasion) for finding in findings] == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('advise = ["lib.py"]', ADVISE),
        ('advise = ["app.py"]', ADVISE),
        ('advise = ["other.py"]', HOLD),
        ('exclude = ["lib.py"]', PASS),
        ('exclude = ["other.py"]', HOLD),
    ],
)
def test_settings_make_the_guard_quieter(config, expected):
    assert verdict(code(), config) is expected


def test_an_edit_is_held_unless_all_its_files_only_advise():
    config = parse(b'advise = ["app.py"]')
    assert (
        decide([code()], Occasion.BEFORE_CALL, config, Told(), ["app.py", "b.py"]).verdict is HOLD
    )


def test_a_move_to_an_excluded_file_is_told_as_a_removal():
    moved = replace(code(change=Change.MOVED), new=region("vendor/lib.py", NEW, "price"))
    config = parse(b'exclude = ["vendor/"]')
    outcome, [finding] = decide([moved], Occasion.BEFORE_CALL, config, Told())
    assert (outcome, finding.change, finding.new.path) == (HOLD, Change.REMOVED, "lib.py")
    assert finding.new.lines == []


def test_advice_is_given_once_but_code_that_was_only_named_still_holds():
    assert verdict(code(Role.NEARBY), told=named(code())) is PASS
    assert verdict(code(), told=named(code())) is HOLD
    assert verdict(code(), 'advise = ["lib.py"]', told=named(code())) is ADVISE


def test_what_this_turn_has_shown_is_not_advised_again_but_holds():
    new = code().new
    shown = PendingRead("/repo", new.path, new.source.version, new.rows)
    assert verdict(code(Role.NEARBY), told=Told(pending=[shown])) is PASS
    assert verdict(code(Role.NEARBY, name="label"), told=Told(pending=[shown])) is ADVISE
    assert verdict(code(Role.NEARBY), told=Told(pending=[shown._replace(view="read")])) is ADVISE
    assert verdict(code(), told=Told(pending=[shown])) is HOLD


def test_others_work_holds_until_the_model_has_read_of_it_and_again_once_it_changes():
    assert verdict(work(), told=named(work(), this_turn=True)) is HOLD
    assert verdict(work(), told=named(work())) is PASS
    assert verdict(work(text=OLD.replace("1", "3")), told=named(work())) is HOLD


def test_holds_come_first_then_breaking_changes_and_nothing_twice():
    advice, body = code(Role.NEARBY, path="a.py"), code(path="b.py")
    breaking = code(Role.NEARBY, Change.INTERFACE, path="c.py")
    repeated, passing = code(Role.NEARBY, path="b.py"), code(Role.GUESSED, path="d.py")
    findings = [advice, repeated, passing, body, breaking]
    assert decide(findings, Occasion.BEFORE_CALL, parse(b""), Told()) == (
        HOLD,
        [breaking, body, advice],
    )
