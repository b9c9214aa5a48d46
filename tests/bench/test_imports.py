"""The counts of the benchmark of imports, on a repository that is small enough to count by hand."""

from bench.imports import imports_in, row
from bench.repositories import Repository
from bench.tree import scratch_copy

FILES = {
    ".gitignore": "dist\n",
    "package.json": '{"dependencies": {"lodash": "4"}}',
    "src/money.ts": "export const cent = 1;\n",
    "src/cart.ts": """import { cent, euro } from "@/money";
import { get } from "lodash";
import { join } from "path";
import { lost } from "#nowhere";
import { built } from "../dist/index";
import "./cart.css";
""",
    "shop/tax.py": "import os\nimport requests\nfrom shop.rates import HIGH\n",
    "shop/rates.py": "HIGH = 2\n",
}


def test_only_what_is_inside_the_repository_counts(world):
    world.start(FILES)
    with scratch_copy(world.repo) as tree:
        counts = row(Repository("a/shop", "Mixed", "HEAD"), list(imports_in(tree)))
    assert counts == ["shop", "Mixed", "2/3 (66.7%)", "2/4 (50.0%)", 0, 1, 1]
