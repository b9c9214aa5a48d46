"""How the languages differ in what a body means."""

from typing import Literal, NamedTuple


class Semantics(NamedTuple):
    # What a variable's declared type does: nothing, steer inference, widen, or convert freely.
    types: Literal["erased", "inferred", "widened", "converted"]
    reflection: str = ""  # words with which code can get at variables by name
    implicit: str = ""  # variables that exist without being declared
    block_scopes: bool = True  # a variable ends with its block
    last_is_value: bool = False  # a block's last statement is its value, with no mark of that
    copies: bool = False  # an assignment may copy an object
    by_reference: bool = False  # a call may assign to a variable that it is given, with no mark
    destructors: bool = False  # code runs when a variable ends
    unordered: bool = False  # operands are not evaluated from left to right
    bare_calls: bool = False  # a call needs no brackets
    zero_is_true: bool = False  # and so is an empty string
    logic_converts: bool = False  # `a || b` is a truth value, whatever `a` and `b` are
    missing: str = ""  # what a parameter without a default is, if no argument is given


_SCRIPT = Semantics("erased", "eval arguments with", missing="undefined")
_C = Semantics("converted", "asm __asm__", copies=True, unordered=True, logic_converts=True)

SEMANTICS = {
    "astro": _SCRIPT,
    "c": _C,
    "cpp": _C._replace(by_reference=True, destructors=True),
    "csharp": Semantics("widened", implicit="value", copies=True),
    "go": Semantics("inferred", copies=True, unordered=True),
    "java": Semantics("widened"),
    "javascript": _SCRIPT,
    "kotlin": Semantics("inferred", implicit="it field", last_is_value=True),
    "php": Semantics(
        "converted",
        "compact extract get_defined_vars func_get_args func_get_arg func_num_args eval"
        " include include_once require require_once",
        "$GLOBALS $_SESSION $_GET $_POST $_SERVER $_COOKIE $_ENV $_FILES $_REQUEST",
        block_scopes=False,
        copies=True,
        by_reference=True,
        logic_converts=True,
    ),
    "python": Semantics(
        "erased", "locals vars eval exec f_locals _getframe currentframe", block_scopes=False
    ),
    "ruby": Semantics(
        "erased",
        "binding eval instance_eval class_eval local_variables super",
        "it",
        block_scopes=False,
        last_is_value=True,
        bare_calls=True,
        zero_is_true=True,
    ),
    "rust": Semantics("inferred", copies=True, destructors=True),
    "swift": Semantics("inferred", implicit="error newValue oldValue", copies=True),
    "svelte": _SCRIPT,
    "tsx": _SCRIPT,
    "typescript": _SCRIPT,
    "vue": _SCRIPT,
}
