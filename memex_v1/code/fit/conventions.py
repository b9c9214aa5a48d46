"""What differs between languages in how a use meets a definition."""

import builtins
import re
from dataclasses import dataclass, replace

from memex_v1.code.language import Language

# Who may use a definition is compared through its grants.
_ACCESS = r"public|protected|private|internal"
_NEVER = r"(?!)"


@dataclass(frozen=True)
class Conventions:
    """The defaults prove nothing, and take every modifier for one that matters."""

    inert: str = _ACCESS  # a regex for the modifiers and annotations that leave what a call does
    plain: str = ""  # one for the decorators that leave the parameters as they are written
    listed_receiver: str = _NEVER  # a regex for parameters that start with what precedes the dot
    hidden_receiver: str = _NEVER  # the same, where `Language.parameters` leaves that one out
    rewrites: bool = False  # any other decorator may change them, or add members
    rejects_missing: bool = False  # a call that lacks an argument fails
    rejects_extra: bool = False  # and so does one with too many
    nominal: bool = False  # a value is of a type only if it was built as one
    overloading: bool = False  # a base class or another file may have a namesake that fits
    ordered_labels: bool = False  # named arguments must come in the order of the parameters
    bare_calls: bool = False  # a name alone calls its function
    keywords_as_hash: bool = False  # named arguments become one, where no parameter has a name
    complete_literals: bool = False  # a struct's literal or pattern names every field
    embeds: bool = False  # a struct's base lends it members, and is no supertype
    checked_exceptions: bool = False  # a function's traits are what it throws
    beyond_module: frozenset[str] = frozenset()  # the grants that only other modules need
    spreads_results: bool = False  # `f(g())` passes all that `g` returns
    adds_fields: bool = False  # to assign to a field that is missing makes it
    closed_classes: bool = False  # a class has none of the built-in types' members for free
    plain_bases: tuple[str, ...] = ()  # a library's classes that give no members of note
    catch_alls: tuple[str, ...] = ()  # words that give a class or a module members of any name
    builtins: frozenset[str] = frozenset()  # what a bare name means once nothing defines it

    def is_inert(self, text: str) -> bool:
        return re.fullmatch(self.inert, text, re.DOTALL) is not None


def _annotation(names: str, before: str = "@", after: str = "") -> str:
    return rf"{before}(?:\w+(?:\.|::))*(?:{names})\b\s*(?:[(=].*)?{after}"


_JVM = _annotation(
    "Override|Deprecated|Suppress|SuppressWarnings|SuppressFBWarnings|SuppressLint|SafeVarargs"
    "|FunctionalInterface|Nullable|NonNull|Nonnull|NotNull|CheckForNull|CheckReturnValue|Contract"
    "|CanIgnoreReturnValue|VisibleForTesting|Beta|Since|SinceKotlin|API|InlineMe|Pure|Immutable"
    "|ThreadSafe|NotThreadSafe|GwtCompatible|GwtIncompatible|Serial|JvmStatic|JvmOverloads"
    "|JvmField|JvmName|Throws|PublishedApi|OptIn"
)
_STRICT = Conventions(rejects_missing=True, rejects_extra=True)
_STATIC = replace(_STRICT, nominal=True)
_OVERLOADING = replace(_STATIC, overloading=True)
_C = (
    r"inline|extern|static|const|constexpr|virtual|override|final|noexcept|template|"
    + _annotation("nodiscard|deprecated|maybe_unused", r"\[\[", r"\]\]")
    + r"|__attribute__\s*\(\(\s*_*(?:unused|deprecated|warn_unused_result|hot|cold|\w*inline).*"
)
_JAVASCRIPT = Conventions(
    inert=rf"{_ACCESS}|export|default|declare|override|readonly|function|const|let|var|=>|async"
    r"|interface|type|extends|implements|\?",
    rewrites=True,
    adds_fields=True,
    builtins=frozenset(
        """fetch crypto performance structuredClone atob btoa escape unescape isNaN isFinite
        parseInt parseFloat setTimeout setImmediate queueMicrotask name event location history open
        close print status process global Buffer URL URLSearchParams Request Response Headers Body
        Blob File FormData Event EventTarget Error AggregateError Map Set WeakMap Promise Symbol
        Node Text Range Comment Element Document Location Storage Cache Worker WebSocket Iterator
        AbortController AbortSignal TextEncoder TextDecoder ReadableStream WritableStream Omit Pick
        Partial Required Readonly Record Awaited NoInfer Exclude Extract describe it test expect
        """.split()  # noqa: SIM905
    ),
)
_TYPESCRIPT = replace(_JAVASCRIPT, rejects_missing=True, rejects_extra=True, adds_fields=False)
_BY_LANGUAGE = {
    "c": replace(_STATIC, inert=_C),
    "cpp": replace(_OVERLOADING, inert=_C),
    "csharp": replace(
        _OVERLOADING,
        inert=rf"{_ACCESS}|virtual|override|sealed|readonly|partial|new|"
        + _annotation(
            "Obsolete|Pure|MethodImpl|SuppressMessage|EditorBrowsable|Debugger[A-Za-z]+"
            "|ExcludeFromCodeCoverage|NotNull|CanBeNull|PublicAPI",
            r"\[",
            r"\]",
        ),
        listed_receiver=r"\(\s*this\s",
        beyond_module=frozenset({"public"}),
        catch_alls=("partial", "dynamic"),
    ),
    "go": replace(
        _STATIC,
        embeds=True,
        spreads_results=True,
        closed_classes=True,
        builtins=frozenset({"min", "max", "clear", "any", "comparable"}),
    ),
    "java": replace(
        _OVERLOADING,
        inert=rf"{_ACCESS}|final|static|default|strictfp|throws|extends|implements|{_JVM}",
        rewrites=True,
        checked_exceptions=True,
        beyond_module=frozenset({"protected", "public"}),
        plain_bases=("Serializable", "Cloneable", "Comparable", "Closeable", "AutoCloseable"),
        builtins=frozenset({"Record", "Module", "Process", "Thread", "Package", "Error", "Number"}),
    ),
    "javascript": _JAVASCRIPT,
    "kotlin": replace(
        _OVERLOADING,
        beyond_module=frozenset({"public"}),
        inert=rf"{_ACCESS}|open|final|override|inline|tailrec|const|val|var|{_JVM}",
    ),
    "php": Conventions(
        inert=rf"{_ACCESS}|final|readonly|extends|implements|"
        + _annotation("Override|Deprecated|Pure|ReturnTypeWillChange", r"#\[\\?", r"\]"),
        rejects_missing=True,
        adds_fields=True,
        catch_alls=("__call", "__callStatic", "__get"),
    ),
    "python": replace(
        _STRICT,
        inert=_annotation("override|final|deprecated|no_type_check"),
        plain=_annotation(
            "staticmethod|classmethod|abstractmethod|overload|cache|lru_cache|contextmanager"
            "|asynccontextmanager|dataclass"
        ),
        rewrites=True,
        adds_fields=True,
        hidden_receiver=r"\(\s*self\b",
        closed_classes=True,
        plain_bases=("object", "ABC", "Generic", "Protocol", "Enum", "IntEnum", "NamedTuple"),
        catch_alls=("__getattr__", "__getattribute__", "__dict__", "globals"),
        builtins=frozenset(dir(builtins)),
    ),
    "ruby": replace(
        _STRICT,
        bare_calls=True,
        keywords_as_hash=True,
        catch_alls=("method_missing", "define_method", "delegate", "def_delegators"),
    ),
    "rust": replace(
        _STATIC,
        inert=r"pub(?:\s*\([^()]*\))?|const|"
        + _annotation(
            "inline|cold|must_use|track_caller|deprecated|doc|allow|warn|deny|expect|derive|skip",
            r"#\[",
            r"\]",
        ),
        plain=_annotation("repr|non_exhaustive|serde", r"#\[", r"\]"),
        rewrites=True,
        listed_receiver=r"\(\s*(?:&\s*(?:'\w+\s+)?)?(?:mut\s+)?self\b",
        beyond_module=frozenset({"pub"}),
        complete_literals=True,
        catch_alls=("Deref",),
        builtins=frozenset({"Result", "Iterator", "Into", "From", "TryFrom", "ToString", "drop"}),
    ),
    "swift": replace(
        _OVERLOADING,
        inert=rf"{_ACCESS}|fileprivate|package|open|final|override|nonisolated|let|var|"
        + _annotation("discardableResult|inlinable|inline|usableFromInline|objc|available"),
        ordered_labels=True,
        beyond_module=frozenset({"package", "public", "open"}),
        plain_bases=("String", "Int", "Codable", "Equatable", "Hashable", "CaseIterable", "Error"),
        catch_alls=("dynamicMemberLookup",),
    ),
    "tsx": _TYPESCRIPT,
    "typescript": _TYPESCRIPT,
}


def conventions_of(language: Language | None) -> Conventions:
    return _BY_LANGUAGE.get(language.name if language else "", Conventions())
