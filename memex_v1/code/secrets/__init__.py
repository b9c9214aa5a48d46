"""Keep secrets out of what memex stores and says. There are three rules, for three purposes.

- `mask` is for a file as it is read. Its result is hashed into versions, so it never changes.
- `conceal` is for repository text that is quoted. Nothing is lost by it, so it hides the most.
- `redact` is for what people and agents write. What it hides is gone, so it hides the least.
"""

from memex_v1.code.secrets.files import is_secret_file
from memex_v1.code.secrets.marks import HIDDEN, has_mark, is_masked_form, mark, strip_hashes
from memex_v1.code.secrets.prose import mask_prose, redact, redact_json
from memex_v1.code.secrets.reading import mask, mask_all, mask_in_blocks
from memex_v1.code.secrets.showing import conceal, conceal_blocks

__all__ = [
    "HIDDEN",
    "conceal",
    "conceal_blocks",
    "has_mark",
    "is_masked_form",
    "is_secret_file",
    "mark",
    "mask",
    "mask_all",
    "mask_in_blocks",
    "mask_prose",
    "redact",
    "redact_json",
    "strip_hashes",
]
