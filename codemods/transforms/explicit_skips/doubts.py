"""A skip may be right, and its reason still not be what a maintainer would write."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.conditions import simplified, split_condition
from codemods.index.definitions import attributes_set_by
from codemods.index.flow import Condition
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.comments import is_pragma
from codemods.operations.operation import Doubt
from codemods.operations.skip_test.exits import Exit, Reason
from codemods.transforms.explicit_skips import prose
from codemods.transforms.explicit_skips.reasons import SEE_THE_COMMENT, prose_of
from codemods.transforms.explicit_skips.wording import is_plain_requirement

_LONGEST_QUOTE = 80


def wording_doubts(project: Project, exit: Exit, reason: Reason) -> Iterator[Doubt]:
    source, node = exit.function.module.source, exit.statement
    beside = source.comments_in(node.lineno, node.lineno) if isinstance(node, ast.If) else []
    if any(comment not in reason.comments and not is_pragma(comment) for comment in beside):
        yield Doubt("The comment on the `if` is about the condition that is now turned around; see that it fits.")
    if not reason.is_derived:
        return
    if any(_excludes_its_own_class(exit.function, condition) for condition in exit.conditions):
        yield Doubt("The guard only keeps the test from its own base class; see whether that should be collected.")
    if reason.words.endswith(SEE_THE_COMMENT) or _guard_has_unused_explanation(exit, reason):
        yield Doubt("A comment may say why, but does not fit as the reason; put its point into the skip.")
    elif len(reason.words) > _LONGEST_QUOTE or _quotes_a_local(exit, reason) or _says_nothing(exit):
        yield Doubt("The reason only quotes the condition's code; see whether words would say more.")
    elif reason.words.startswith(("does not run when", "runs only when")) and (where := _decided_in(project, exit)):
        yield Doubt(f"{where.qualname} decides on the condition; see whether the reason should give its cause.")


def _excludes_its_own_class(function: Function, condition: Condition) -> bool:
    match simplified(condition).test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [ast.Name(name)]) if function.owner:
            own = function.receiver
            return name == function.owner.name and ast.unparse(left) in (f"{own}.__class__", f"type({own})")
    return False


def _guard_has_unused_explanation(exit: Exit, reason: Reason) -> bool:
    """A comment on the guard may say more than a reason that only reads the condition aloud."""
    guard, source = exit.place.parent.statement if exit.place.parent else exit.statement, exit.function.module.source
    if not isinstance(guard, ast.If) or is_plain_requirement(reason.words):
        return False
    above = prose_of(source.comments_above(guard.lineno))
    inside = prose_of(source.comments_in(guard.lineno, exit.statement.lineno))
    return any(
        says_why.search(words) and prose.says_more(words, reason.words) and not prose.is_about_something_else(words)
        for words, says_why in ((above, prose.TELLS_OF_TROUBLE), (inside, prose.SAYS_WHY))
    )


def _quotes_a_local(exit: Exit, reason: Reason) -> bool:
    """In a test report, `is_ready(r)`, `row[0]` and `r.head.size` mean nothing without the test's source."""
    locals_ = exit.function.locals - {exit.function.receiver}
    return any(
        syntax.names_read(*_subjects_of(node)) & locals_ and ast.unparse(node) in reason.words
        for condition in exit.conditions
        for node in syntax.walk(condition.test)
    )


def _subjects_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(args=arguments):
            return arguments
        case ast.Subscript(subject) | ast.Attribute(ast.Attribute(subject)):
            return [subject]
    return []


def _says_nothing(exit: Exit) -> bool:
    """No words explain `if skip:`, a sum that is true, or a local that is None or the same as another."""
    parts = (part for item in exit.conditions for part in split_condition(item, any_of=False))
    own = exit.function.locals
    for test in (simplified(part).test for part in parts):
        match test:
            case ast.Name(name) if name in own and not prose.has_content(name):
                return True
            case ast.Compare(ast.Name(left), [_], [ast.Name(right)]) if {left, right} <= own:
                return True
            case ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]) if name in exit.function.assigned:
                return True
            case ast.BinOp():
                return True
    return False


def _decided_in(project: Project, exit: Exit) -> Function | None:
    """The condition calls this method, or reads an attribute that this method sets only in some cases."""
    function, owner = exit.function, exit.function.owner
    for node in syntax.walk(*(condition.test for condition in exit.conditions)):
        if owner and isinstance(node, ast.Attribute) and syntax.dotted(node.value) == function.receiver:
            found = project.hierarchy.find(owner, node.attr)
            if isinstance(found, Function) and function.is_called(node):
                return found
            methods = (method for cls in project.hierarchy.lineage(owner) for method in cls.functions)
            if setter := next((method for method in methods if _sets_in_a_branch(method, node.attr)), None):
                return setter
    return None


def _sets_in_a_branch(method: Function, name: str) -> bool:
    if name not in method.text or name not in attributes_set_by(method):
        return False
    stores = (node for node in method.attribute_nodes if node.attr == name and isinstance(node.ctx, ast.Store))
    return any(isinstance(parent, ast.If | ast.Try) for node in stores for parent in method.ancestors(node))
