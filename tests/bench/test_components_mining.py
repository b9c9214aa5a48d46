"""Mining a Vue application, on a commit that renames a prop and changes one action of a store."""

import shutil

import pytest
from typer.testing import CliRunner

from bench import case_files
from bench.__main__ import app
from bench.replay_cases import Case

TAG = """\
<template><b>{{ label }}</b></template>
<script setup lang="ts">
defineProps<{
  label?: string
}>()
</script>
"""
CART = """\
import { defineStore } from 'pinia'

export const useCart = defineStore('cart', {
  actions: {
    add(item: string) { return item },
    clear() { return 0 },
  },
})
"""
PAGE = """\
<template>
  <Tag label="new" />
</template>
<script setup lang="ts">
import Tag from '@/Tag.vue'
import { useCart } from '@/cart'

useCart().add('tea')
</script>
"""


@pytest.mark.skipif(not shutil.which("npm"), reason="The judge comes from npm.")
def test_a_renamed_prop_breaks_its_tag_and_another_action_is_safe(world, tmp_path, monkeypatch):
    settings = '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'
    sources = {"src/Tag.vue": TAG, "src/cart.ts": CART, "src/Page.vue": PAGE}
    world.start({"tsconfig.json": settings, **sources})
    for path, text in sources.items():
        world.put(path, text.replace("label", "caption").replace("return 0", "return 1"))
    world.run("git commit -qam 'Rename the label'")
    monkeypatch.setattr(case_files, "FOLDER", tmp_path)

    command = ["mine-components", str(world.repo), "our/shop", "--hold=5", "--safe=5"]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0

    cases = case_files.load(tmp_path / "shop.jsonl", Case)
    assert [(c.expect, c.topic, c.file, c.start, c.end) for c in cases] == [
        ("hold", "markup", "src/Page.vue", 2, 2),
        ("pass", "script", "src/Page.vue", 8, 8),
    ]
