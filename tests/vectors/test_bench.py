"""The memory benchmark's counts, on texts that are few enough to count by hand."""

from bench.memory import commits, recall, translations
from memex_v1.knowledge.vectors.config import VectorConfig
from tests.vectors.samples import ASKED, DISK, LOGIN, MONEY


def test_each_way_of_asking_is_counted_apart(default_model):
    questions = {ASKED[MONEY]: [MONEY], "nightly build": [DISK], "apple pie": [LOGIN], "x": ["ok"]}
    dataset = recall.Dataset([MONEY, LOGIN, DISK, "ok"], questions)
    assert recall.measure(dataset, VectorConfig.local(str(default_model))) == (
        3,
        {
            "Keyword": [False, True, False],
            "Vector": [True, True, False],
            "Hybrid": [True, True, False],
        },
    )


def test_a_body_does_not_give_its_subject_away(world):
    world.start({})
    body = f"{MONEY}\n{LOGIN}"
    for message in (
        f"Keep whole cents (#12)\n\n* Keep whole cents\n{body}\nSigned-off-by: Ann",
        f"Mend the build\n\n{DISK} {LOGIN}",
        f"Mend the build\n\n{DISK} {MONEY}",
        "Say too little\n\nIt is short.",
    ):
        world.put("message", message)
        world.run("git commit -q --allow-empty -F message")
    assert commits.dataset(world.repo, "HEAD") == ([body], {"Keep whole cents": [body]})


def test_translations_are_paired_without_their_placeholders(tmp_path):
    file = tmp_path / "django/conf/locale/de/LC_MESSAGES/django.po"
    file.parent.mkdir(parents=True)
    file.write_text(
        'msgid "Password"\nmsgstr "Passwort"\n\nmsgid "Help"\nmsgstr ""\n\n'
        'msgid ""\n"The password of %(name)s "\n"is too short."\nmsgstr "%(name)s: zu kurz."\n'
    )
    messages, english = translations.read(tmp_path, "de"), "The password of is too short."
    assert translations.cross_language(messages) == ([english], {": zu kurz.": [english]})
    assert translations.same_language(messages) == ([": zu kurz."], {"Passwort": [": zu kurz."]})
