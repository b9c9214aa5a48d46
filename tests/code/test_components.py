"""What a single-file component defines and uses, however it is written and saved."""

import pytest

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.outline import TEXT, Kind
from memex_v1.code.source import Source

PAGES = {
    "a.vue": '<script setup lang="ts" generic="T extends Map<string, 1>">\n// é 😀\n'
    "const { cents = 1 } = defineProps<{ cents?: number }>()\nfunction pay() {}\n</script>\n"
    '<template>\n  <p title="é > 😀">{{ money(cents) }}</p>\n  <price-tag />\n</template>\n',
    "a.svelte": '<script lang="ts" generics="T extends Map<string, 1>">\n// é 😀\n'
    "export let cents = 1\nfunction pay() {}\n</script>\n"
    '<div>\n  <p title="é > 😀">{money(cents)}</p>\n  <PriceTag />\n</div>\n',
    "a.astro": "---\n// é 😀\nconst { cents = 1 } = Astro.props\nfunction pay() {}\n---\n"
    '<div>\n  <p title="é > 😀">{money(cents)}</p>\n  <PriceTag />\n</div>\n',
}
SAVED = {
    "plain": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: f"\ufeff{text}",
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final newline": str.rstrip,
    "nul": lambda text: text.replace("é", "\0"),
}


def uses(source):
    found = source.references(source.rows)
    return {(".".join(use.chain), use.start + 1) for use in found if use.chain[0] != TEXT}


def props(path, text):
    source = Source.of(path, text)
    [interface] = source.shapes(["Props"])["Props"].interfaces
    return " ".join(slot.name + "?" * slot.optional for slot in interface.slots)


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.parametrize("saved", SAVED)
def test_definitions_and_uses_are_on_their_own_lines(path, saved):
    source = Source.of(path, SAVED[saved](PAGES[path]))
    symbols = source.outline.symbols.values()
    lines = {s.name: s.row + 1 for s in symbols if s.kind is not Kind.IMPORT}
    assert lines == {"Props": 3, "Props.cents": 3, "default": 3, "pay": 4}
    assert uses(source) >= {("money", 7), ("cents", 7), ("PriceTag", 8)}
    assert not source.outline.damage


@pytest.mark.parametrize(
    ("path", "script", "expected"),
    [
        ("a.vue", "defineProps(['first-name', 'b'])", "b? firstName?"),
        ("a.vue", "defineProps({ a: [String, Number], b: { required: true } })", "a? b"),
        ("a.vue", "type Props = Base & { a: 1 }\ndefineProps<Props & { b?: 2 }>()", "a b?"),
        (
            "a.vue",
            "const [a, how] = defineModel('a', { required: true })\ndefineModel()",
            "a modelValue?",
        ),
        ("a.vue", "export default Vue.extend({ props: ['a'] })", "a?"),
        (
            "a.vue",
            "export default { name: 'A' }\n</script><script setup>defineProps<{ a: 1 }>()",
            "a",
        ),
        ("a.svelte", "export let a, b = 1\nexport const c = 1", "a b?"),
        ("a.svelte", "let { class: name = '', a, ...rest } = $props()", "a class?"),
        ("a.svelte", "/** @type {{ a?: string, b: string }} */\nlet { a, b } = $props()", "a? b"),
        ("a.svelte", "let { a } = $props<{ a: 1; 'aria-label'?: string }>()", "a aria-label?"),
        ("a.svelte", "</script>\n<script context='module'>export let a</script><script>", ""),
    ],
)
def test_props_are_found_in_every_form(path, script, expected):
    assert props(path, f"<script>\n{script}\n</script>\n") == expected


@pytest.mark.parametrize(
    ("path", "markup", "expected"),
    [
        ("a.vue", '<a :href v-focus:x="b" @[event]="function () { c() }" />', "b c href vFocus"),
        ("a.vue", '<component :is="A" v-on="b" /><Menu.Item /><button />', "A Menu Menu.Item b"),
        (
            "a.vue",
            '<a v-for="({ id }, i) in b" :key="id + i">{{ id | upper }}</a>',
            "<each> b upper",
        ),
        ("a.vue", "<a>{{ half( }} {{ b }}</a>", "b"),
        (
            "a.svelte",
            "<a class:on {href} {...rest} transition:fade|local={b} />",
            "b fade href on rest",
        ),
        ("a.svelte", "{a.replace(/[{']/g, '}')} {/* it's } */ b}", "a a.replace b"),
        ("a.svelte", "<svelte:head><script>a()</script></svelte:head>{@html b}", "b"),
        ("a.svelte", "<a {@attach tip(b)}>{$$restProps}{$c}</a>", "$$restProps b c tip"),
        ("a.astro", "{a < b ? <C d={e}>it's {f}</C> : <br>}", "C a b e f"),
        ("a.astro", '<script type="application/ld+json">{a}</script><i is:raw>{b}</i>{c}', "c"),
    ],
)
def test_a_template_uses_these_names(path, markup, expected):
    source = Source.of(path, f"<template>{markup}</template>" if path == "a.vue" else markup)
    names = {"<each>" if "<each>" in name else name for name, _ in uses(source)}
    assert " ".join(sorted(names)) == expected


@pytest.mark.parametrize("path", ["a.vue", "a.svelte"])
@pytest.mark.parametrize("half", ['<a title="b', "<a {b", "{{ `b", "<!-- b", "<a", "{#if b}" * 99])
def test_half_written_markup_hides_no_script(path, half):
    source = Source.of(
        path, f'<template>{half}\n<script lang="ts">\nfunction pay() {{}}\n</script>'
    )
    assert source.outline.symbols["pay"].row == 2


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a.svelte", "<A b='c' d={e=>f(e)}/>", '<A\n  b="c"\n  d={(e) => f(e)}\n></A>', True),
        ("a.svelte", '<a b="{c}"><br></a>', "<a b={c}\n  ><br /></a\n>", True),
        (
            "a.svelte",
            "<style>a{color:#FFF}</style>",
            "<style>\na {\n  color: #fff;\n}\n</style>",
            True,
        ),
        ("a.svelte", "<style>a .b{top:0}</style>", "<style>a.b{top:0}</style>", False),
        ("a.svelte", '<A style="top:0;"/>', '<A style="top: 0" />', True),
        ("a.svelte", "{#each a as [b]}{b}{/each}", "{#each a as\n[b]}{b}{/each}", True),
        ("a.svelte", "<a>b, c</a>", "<a>b c</a>", False),
        ("a.svelte", "<a>no where</a>", "<a>nowhere</a>", False),
        ("a.svelte", "<a></a><b></b>", "<a><b></b></a>", False),
        ("a.svelte", "{#if a}b{/if}", "{#key a}b{/key}", False),
        (
            "a.vue",
            '<template><a @b="c();d()"/></template>',
            '<template><a @b="\nc();\nd();\n" /></template>',
            True,
        ),
        ("a.vue", '<template><a @b="c"/></template>', '<template><a @d="c"/></template>', False),
        ("a.astro", "{a.map(b=><i>{b}</i>)}", "{\n  a.map((b) => (\n    <i>{b}</i>\n  ))\n}", True),
    ],
)
def test_only_layout_is_cosmetic(path, before, after, expected):
    assert is_cosmetic(Source.of(path, before), Source.of(path, after)) == expected


@pytest.mark.parametrize("path", ["a.vue", "a.svelte"])
def test_some_rows_of_a_template_have_the_uses_that_the_whole_has_there(path):
    markup = {
        "a.vue": '<a :b="f(\n\'é\')" /><A\n:c="g(" :d="h" /><i v-for="x in y">\n{{ x.z }}</i>',
        "a.svelte": "<a b={f(\n'é')} /><A\nc={g(} d={h} />{#each y as x}\n{x.z}{/each}",
    }
    source = Source.of(path, f"<template>\n{markup[path]}\n</template>")
    whole = source.references(source.rows)
    assert {use.chain[-1] for use in whole} >= {"f", "A", "h", "y", "z"}
    for row in range(len(source.lines)):
        assert source.references(1 << row) == [use for use in whole if use.rows >> row & 1]


def test_the_end_of_a_huge_template_is_only_markup_and_hides_no_script():
    def page(last):
        rows = "<A :b='c' />\n" * 3_000
        text = f"<template>\n{rows}{last}\n</template>\n<script>\nfunction pay() {{}}\n</script>"
        return Source.of("a.vue", text)

    source = page("<Last />")
    assert {name for name, _ in uses(source)} == {"A", "c"}
    assert source.outline.symbols["pay"].row == 3_004
    assert not is_cosmetic(source, page("<Other />"))
