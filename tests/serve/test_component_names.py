from tests.support.mcp_client import section

PAGE = """\
<script setup>
import Tag from "./price-tag.vue";
</script>
<template><Tag /></template>
"""


def test_a_component_is_found_by_its_files_name(world, tools):
    world.start({"price-tag.vue": "<template><b /></template>\n", "Page.vue": PAGE})
    assert section(tools.get_symbol_context(symbol_name="PriceTag"), "Callers") == ["Page.vue"]
