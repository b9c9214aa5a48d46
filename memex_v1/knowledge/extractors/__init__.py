"""Find decisions and problems in the text of commit messages, ADRs and comments, by rules."""

from memex_v1.knowledge.extractors.adrs import in_adr, is_adr
from memex_v1.knowledge.extractors.comments import in_comments
from memex_v1.knowledge.extractors.commits import in_commit
from memex_v1.knowledge.extractors.mined import Mined

__all__ = ["Mined", "in_adr", "in_comments", "in_commit", "is_adr"]
