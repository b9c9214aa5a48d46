"""The graph's answers about callers in single-file components."""

from tests.support.mcp_client import section

IMPORTS = 'import { money } from "./money";\nimport Tag from "./Tag.vue";\n'
FILES = {
    "money.ts": "export function money(cents: number) {\n  return cents;\n}\n",
    "Tag.vue": '<script setup lang="ts">\ndefineProps<{ cents: number }>();\n</script>\n',
    "Cart.vue": f"<script setup>\n{IMPORTS}function sum() {{\n  return money(1);\n}}\n</script>\n"
    '<template><tag :cents="1" /></template>\n',
    "Row.svelte": f"<script>\n{IMPORTS}</script>\n\n{{money(1)}}\n",
    "Page.astro": f"---\n{IMPORTS}---\n\n<Tag cents={{money(1)}} />\n",
}


def callers(tools, **symbol):
    return sorted(section(tools.get_symbol_context(**symbol), "Callers"))


def test_scripts_and_templates_call_a_function(world, tools):
    world.start(FILES)
    assert callers(tools, symbol_name="money") == ["Cart.vue:4-6 sum", "Page.astro", "Row.svelte"]
    assert "Row.svelte (calls or extends money" in tools.predict_impact(file_path="money.ts")


def test_tags_call_a_component(world, tools):
    world.start(FILES)
    assert callers(tools, symbol_name="default", file="Tag.vue") == ["Cart.vue", "Page.astro"]
