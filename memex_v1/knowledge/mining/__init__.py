"""Facts that a repository already states: in commit messages, decision records and comments."""

from memex_v1.knowledge.mining.comments import in_comments
from memex_v1.knowledge.mining.commits import in_commit
from memex_v1.knowledge.mining.mined import Mined
from memex_v1.knowledge.mining.records import in_record, is_record

__all__ = ["Mined", "in_comments", "in_commit", "in_record", "is_record"]
