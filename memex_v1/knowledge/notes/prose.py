"""Judge a note by its words: whether it says anything, how long that lasts, and its summary.

The cues are English. A note in another language is kept, and lasts as one without cues does.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator

from memex_v1.knowledge.model.note import NoteType
from memex_v1.knowledge.text.sentences import join_sentences, sentences
from memex_v1.knowledge.text.terms import distinct_terms

SUMMARY_LENGTH = 220

_READ, _SENTENCES = 8_000, 40  # of which a summary is chosen
_BRIEF = 400  # characters; a longer note is not about the moment alone
_EMPTY_WORDS = frozenset(
    distinct_terms(
        """about added again all any bar baz bug changes check code complete content continue data
        done edited error everything example file fine finished fixed foo general good great hello
        help here hi hidden important improved info information ipsum issue just keep later let ll
        looks lorem made make me memory minor misc more my n need new next no not note nothing now
        ok okay out pass please problem progress project ran remember reminder requested run s
        sample save see session several should small some something start still store stuff
        successfully summary sure t task tbd test text thanks thing today todo update user various
        ve well wip work world yes"""
    )
)

# The first that fits decides. To forget too soon is the worse mistake, so the lasting comes first,
# and the others must open the text or be said of its writer: a job too can be "in progress".
_WE = r"\b(?:i|we)"
_CUES = {
    NoteType.SEMANTIC: r"\b(?:always|never|must|convention|invariant|stands for|is defined as"
    r"|(?:term|word|name) \S+ means|by design)",
    NoteType.WORKING: r"^\W*(?:in progress|wip)(?=:)"
    rf"|(?:^\W*(?:currently|still) |{_WE}(?: am| are|'m|'re) (?:currently |now |still )?)"
    r"(?:working on|debugging|investigating|halfway|about to)",
    NoteType.SHORT_TERM: r"^\W*(?:tomorrow|tonight|for today|next steps?(?=:))|\btoday only"
    rf"|\buntil (?:tomorrow|tonight|this (?:afternoon|evening))|{_WE}(?: will|'ll) .*\btomorrow",
    NoteType.EPISODIC: r"^\W*(?:yesterday|today|last (?:night|week)|this (?:morning|week|session)"
    rf"|on \d{{4}}-\d\d-\d\d)|{_WE} (?:deployed|merged|released|reverted|finished|spent)",
}
_PATTERNS = {type: re.compile(rf"(?i)(?:{cues})\b") for type, cues in _CUES.items()}
_FLEETING = (NoteType.WORKING, NoteType.SHORT_TERM)

_FENCED = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")
_BLOCK = re.compile(r"(?m)\n\s*\n|^ *(?:[-*+>]|\d+[.)]) +|^#+ +(.*)$|(?<=[。\uff01\uff1f])")
_POINTED = re.compile(r"(?i)\b(?:because|must|never|always|instead|only|fix|cause|beware)\b")


def objection(text: str) -> str:
    """Return why the text is not worth keeping, or "" if it is."""
    terms = distinct_terms(text[:_READ])
    if not text:
        return "the content is empty"
    if len(terms) < 2:
        return "the content is less than a statement"
    if _EMPTY_WORDS.issuperset(terms) and "`" not in text:
        return "the content is generic: it names nothing that a later search could look for"
    return ""


def type_of(text: str, importance: int) -> NoteType:
    may_fade_fast = len(text) <= _BRIEF and importance < 4
    fitting = (type for type, pattern in _PATTERNS.items() if pattern.search(text, 0, _BRIEF))
    return next((t for t in fitting if may_fade_fast or t not in _FLEETING), NoteType.LONG_TERM)


def summarize(text: str) -> str:
    """Pick the first sentence, and those that share the most terms with the others."""
    line = " ".join(text[:_READ].split())
    is_short = len(line) <= SUMMARY_LENGTH and "```" not in line
    if is_short and not _BLOCK.search(text.replace("。", "")):
        return line
    said = list(dict.fromkeys(_sentences(text[:_READ])))[:_SENTENCES] or [line]
    terms = {sentence: distinct_terms(sentence) for sentence in said}
    counts = Counter(term for each in terms.values() for term in each)

    def weight(sentence: str) -> float:
        shared = sum(math.log(counts[term]) for term in terms[sentence])
        return shared / math.sqrt(len(terms[sentence]) + 1) + bool(_POINTED.search(sentence))

    chosen, room = {said[0]}, SUMMARY_LENGTH - len(said[0])
    for sentence in sorted(said[1:], key=weight, reverse=True):
        if len(sentence) + 2 <= room and len(terms[sentence]) > 2:
            chosen.add(sentence)
            room -= len(sentence) + 2
    return join_sentences(filter(chosen.__contains__, said), SUMMARY_LENGTH).replace("。. ", "。")


def _sentences(text: str) -> Iterator[str]:
    """Yield the sentences, with headings and the items of lists, and without code."""
    for block in filter(None, _BLOCK.split(_FENCED.sub("\n\n", text))):
        yield from (sentence for sentence in sentences(block) if re.search(r"\w", sentence))
