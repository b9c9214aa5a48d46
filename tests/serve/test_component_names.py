from tests.support.mcp_client import section


def test_a_component_is_found_by_its_files_name(world, tools):
    page = '<script setup>\nimport Tag from "./price-tag.vue";\n</script>\n<template><Tag /></template>'
    world.start({"price-tag.vue": "<template><b /></template>\n", "Page.vue": page})
    assert section(tools.get_symbol_context(symbol_name="PriceTag"), "Callers") == ["Page.vue"]
