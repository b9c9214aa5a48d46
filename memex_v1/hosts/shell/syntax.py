"""Walk a script in the order that bash would run it, and list its simple commands.

The walk assumes that commands succeed. What runs only on a failure or after a test is listed too.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.hosts.shell import grammar
from memex_v1.hosts.shell.commands import UNKNOWN, Command, OutputFile, Pipe, Stdin, Stdout, resolve
from memex_v1.hosts.shell.heredocs import HERE_STRING, HEREDOC, Heredoc, lift_heredocs
from memex_v1.hosts.shell.limits import MAX_DEPTH, MAX_STATEMENTS, Unpredictable, WorkLimit
from memex_v1.hosts.shell.state import ShellState
from memex_v1.hosts.shell.words import Expander
from memex_v1.hosts.shell.wrappers import inline_script, unwrap

_BLOCKS = ("compound_statement", "do_group", "ERROR")
_CONDITIONALS = ("if_statement", "case_statement", "while_statement", "c_style_for_statement")
_CLAUSES = ("elif_clause", "else_clause", "case_item")
_ASSIGNMENTS = ("variable_assignments", "declaration_command")
_ASSIGNMENT = re.compile(r"(\w+)(\[.*\])?(\+?)=(.*)", re.DOTALL)
_LITERAL = r"""(?:'[^']*'|"[^"$`\\]*"|[^\s'"$`\\;&|<>()]+)"""
_LONE_PATCH = re.compile(rf"(?:cd +{_LITERAL} *&&\s*)?apply_?patch *<{HEREDOC}0")
_DEVICES: dict[str, Stdout] = {
    "/dev/null": "elsewhere",
    "/dev/tty": "elsewhere",
    "/dev/stderr": "output",
}


class _Context(NamedTuple):
    """What a statement inherits from those around it."""

    heredocs: dict[str, Heredoc]
    stdin: Stdin = None
    stdout: Stdout = "output"
    other_files: tuple[OutputFile, ...] = ()
    depth: int = 0


def simple_commands(source: str, cwd: Path) -> tuple[list[Command], bool]:
    """List a script's simple commands, and tell whether the grammar accepted all of its text."""
    walk = _Walk()
    walk.script(source, cwd, _Context({}))
    return walk.commands, walk.well_formed


def is_lone_patch(source: str) -> bool:
    return _LONE_PATCH.fullmatch(lift_heredocs(source)[0].strip()) is not None


class _Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.well_formed = True
        self._expander = Expander()
        self._substituted: dict[str, Pipe] = {}  # the output of each `$(...)`, by its source
        self._statements = WorkLimit(MAX_STATEMENTS)

    def script(self, source: str, cwd: Path | None, context: _Context) -> None:
        source, heredocs = lift_heredocs(source)
        root = grammar.parse(source)
        self.well_formed &= not root.has_error
        self._block(root.named_children, ShellState.start(cwd), context._replace(heredocs=heredocs))

    def _block(self, statements: Sequence[Node], shell: ShellState, context: _Context) -> None:
        if context.depth > MAX_DEPTH:
            raise Unpredictable
        context = context._replace(depth=context.depth + 1)
        for statement in statements:
            background = (following := statement.next_sibling) and following.type == "&"
            own = shell.fork() if background else shell
            for pipeline in grammar.pipelines(statement):
                if pipeline.after == "||":
                    branch = own.fork()
                    self._pipeline(pipeline.stages, branch, context)
                    own.join(branch)
                else:
                    self._pipeline(pipeline.stages, own, context)

    def _pipeline(
        self, stages: Sequence[grammar.Stage], shell: ShellState, context: _Context
    ) -> None:
        for stage in stages[:-1]:
            pipe = Pipe()
            self._stage(stage, shell.fork(), context._replace(stdout=pipe))
            context = context._replace(stdin=pipe)
        if stages:
            self._stage(stages[-1], shell.fork() if len(stages) > 1 else shell, context)

    def _stage(self, stage: grammar.Stage, shell: ShellState, context: _Context) -> None:
        node = stage.node
        if node is None or node.type in ("command", "unset_command"):
            self._simple([*(node.children if node else ()), *stage.redirects], shell, context)
            return
        self._statements.spend()
        if stage.redirects:
            self._substitute(stage.redirects, shell, context)
            context = self._redirect(stage.redirects, shell, context)[0]
        self._compound(node, shell, self._open(shell, context))

    def _compound(self, node: Node, shell: ShellState, context: _Context) -> None:
        kind = node.type
        if kind in _BLOCKS:
            self._block(node.named_children, shell, context)
        elif kind == "subshell":
            self._block(node.named_children, shell.fork(), context)
        elif kind == "for_statement":
            self._for(node, shell, context)
        elif kind in _CONDITIONALS:
            self._conditional(node, shell, context)
        elif kind == "function_definition":
            # It can take the name of any program that we think we know.
            self._add(Command((UNKNOWN,), shell.cwd))
        else:
            self._substitute([node], shell, context)
            if kind == "variable_assignment" or kind in _ASSIGNMENTS:
                self._assign(node.named_children if kind in _ASSIGNMENTS else [node], shell)

    def _conditional(self, node: Node, shell: ShellState, context: _Context) -> None:
        children = node.named_children
        blocks = [[child for child in children if child.type not in _CLAUSES]]
        blocks += [child.named_children for child in children if child.type in _CLAUSES]
        before = shell.fork()
        for block in blocks:
            branch = before.fork()
            self._block(block, branch, context)
            shell.join(branch)

    def _for(self, node: Node, shell: ShellState, context: _Context) -> None:
        variable, body = node.child_by_field_name("variable"), node.children_by_field_name("body")
        nodes = node.children_by_field_name("value")
        self._substitute(nodes, shell, context)
        sources = grammar.word_sources(nodes)
        values = self._words(sources, shell) if nodes else [UNKNOWN]
        feed = self._feed(sources, values, shell)
        for value in values:
            shell.assign(grammar.text(variable) if variable else "", value, feed)
            self._block(body, shell, context)

    def _simple(self, nodes: Sequence[Node], shell: ShellState, context: _Context) -> None:
        self._substitute(nodes, shell, context)
        context, sources = self._redirect(nodes, shell, context)
        words = tuple(self._words(sources, shell))
        feed = self._feed(sources, words, shell)
        command = Command(
            words, shell.cwd, context.stdin, context.stdout, context.other_files, feed
        )
        for inner in unwrap(command):
            self._statements.spend()
            if (script := inline_script(inner)) is None:
                self._add(inner)
                shell.run(inner)
            else:
                self.script(script, inner.cwd, self._open(shell, context))

    def _redirect(
        self, nodes: Sequence[Node], shell: ShellState, context: _Context
    ) -> tuple[_Context, list[str]]:
        """Apply the redirections among `nodes`, and give the words that remain."""
        sources = []
        words: list[Node] = []
        stdin = context.stdin
        sinks: dict[str, Stdout] = {"1": context.stdout, "2": "output"}
        files = []
        for node in nodes:
            if node.type != "file_redirect":
                if node.type not in ("variable_assignment", "comment"):
                    words.append(node)
                continue
            # The grammar counts the words after a redirection as further destinations.
            destinations = grammar.word_sources(node.children_by_field_name("destination"))
            target, *rest = destinations or ["-"]
            sources += grammar.word_sources(words) + rest
            words = []
            number = node.child_by_field_name("descriptor")
            operator = next((child.type for child in node.children if not child.is_named), "")
            if operator.startswith("<"):
                if number is None or grammar.text(number) == "0":
                    stdin = self._source(target, shell, context)
                continue
            sink = self._sink(operator, target, sinks, shell)
            if isinstance(sink, OutputFile) and sink not in sinks.values():
                files.append(sink)
            sinks[grammar.text(number) if number else "1"] = sink
            if operator.startswith("&"):
                sinks["2"] = sink
        others = tuple(file for file in files if file != sinks["1"])
        context = context._replace(stdin=stdin, stdout=sinks["1"], other_files=others)
        return context, sources + grammar.word_sources(words)

    def _source(self, target: str, shell: ShellState, context: _Context) -> Stdin:
        if target.startswith(HERE_STRING):
            return self._expander.text(target[1:], shell.variables) + "\n"
        if heredoc := context.heredocs.get(target):
            if heredoc.quoted:
                return heredoc.body
            if re.search(r"(?<!\\)(?:`|\$\()", heredoc.body):
                self._add(Command((UNKNOWN,), shell.cwd))  # It runs a command.
            return self._expander.heredoc(heredoc.body, shell.variables)
        return resolve(shell.cwd, self._word(target, shell))

    def _sink(
        self, operator: str, target: str, sinks: dict[str, Stdout], shell: ShellState
    ) -> Stdout:
        if operator.startswith(">&") and (target.isdigit() or target == "-"):
            return sinks.get(target, "elsewhere")
        name = self._word(target, shell)
        if name == "/dev/stdout":
            return sinks["1"]
        return _DEVICES.get(name) or OutputFile(resolve(shell.cwd, name), operator.endswith(">>"))

    def _open(self, shell: ShellState, context: _Context) -> _Context:
        """Open a block's files once, so that each command in it then appends."""
        stdout = context.stdout
        if context.other_files or (isinstance(stdout, OutputFile) and not stdout.append):
            self._add(Command((), shell.cwd, None, stdout, context.other_files))
            stdout = stdout._replace(append=True) if isinstance(stdout, OutputFile) else stdout
        # Which of its commands gets which part of the input is unknown.
        stdin = None if isinstance(context.stdin, str) else context.stdin
        return context._replace(stdin=stdin, stdout=stdout, other_files=())

    def _substitute(self, nodes: Sequence[Node], shell: ShellState, context: _Context) -> None:
        for node in nodes:
            for substitution in grammar.substitutions(node):
                pipe = self._substituted[grammar.text(substitution)] = Pipe()
                inner = context._replace(stdin=None, stdout=pipe, other_files=())
                self._block(substitution.named_children, shell.fork(), inner)

    def _feed(self, sources: Sequence[str], words: Sequence[str], shell: ShellState) -> Pipe | None:
        """Find what prints the unknown word among `words`, if there is just one."""
        if words.count(UNKNOWN) != 1:
            return None
        for source in sources:
            source = source.strip('"')
            if source in self._substituted:
                return self._substituted[source]
            if (
                source.startswith("$")
                and shell.variables.get(name := source.strip("${}")) == UNKNOWN
            ):
                return shell.feeds.get(name)
        return None

    def _assign(self, nodes: Sequence[Node], shell: ShellState) -> None:
        for source in grammar.word_sources(nodes):
            if match := _ASSIGNMENT.fullmatch(source):
                name, subscript, plus, value = match.groups()
                old = shell.variables.get(name, UNKNOWN) if plus or subscript else ""
                new = UNKNOWN if subscript else self._expander.text(value, shell.variables)
                shell.assign(name, old + new, None if old else self._feed([value], [new], shell))

    def _words(self, sources: Sequence[str], shell: ShellState) -> list[str]:
        expand = self._expander.words
        return [word for source in sources for word in expand(source, shell.variables, shell.cwd)]

    def _word(self, source: str, shell: ShellState) -> str:
        words = self._words([source], shell)
        return words[0] if len(words) == 1 else UNKNOWN

    def _add(self, command: Command) -> None:
        self.commands.append(command)
        if isinstance(pipe := command.stdout, Pipe):
            pipe.writers.append(command)
            if isinstance(command.stdin, Pipe):
                pipe.upstream = max(pipe.upstream, command.stdin.upstream + 1)
            if pipe.upstream > MAX_DEPTH:
                raise Unpredictable
