"""Which file an import means, in each kind of project layout."""

import pytest

from memex_v1.code.resolve import language_at
from tests.code.test_resolve import MemoryFiles


def located(specifier, origin, files):
    texts = files if isinstance(files, dict) else dict.fromkeys(files.split(), "")
    found = language_at(origin).locate(specifier, origin, MemoryFiles({origin: "", **texts}))
    return found and " ".join(found.paths or [f"{found.folder}/"] if found.folder else found.paths)


@pytest.mark.parametrize(
    ("specifier", "files", "expected"),
    [
        ("./Tag.vue", "Tag.vue Tag.ts", "Tag.vue"),
        ("./Tag", "Tag.svelte", "Tag.svelte"),
        ("./Tag", "Tag.vue Tag.ts", "Tag.ts"),
        ("./tag", "tag/index.vue", "tag/index.vue"),
        ("./Tag.astro", "Tag.astro", "Tag.astro"),
        ("./cart.svelte", "cart.svelte.ts", "cart.svelte.ts"),
        ("./Tag.js", "Tag.vue", ""),
    ],
)
def test_a_component_is_found_with_or_without_its_suffix(specifier, files, expected):
    assert located(specifier, "main.ts", files) == expected
