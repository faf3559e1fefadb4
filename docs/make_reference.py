"""Generate reference.md from the source: python docs/make_reference.py

The page has an entry for each name in the `__all__` of `PACKAGES`. A class lists its methods,
properties, class attributes and the instance attributes that have a docstring in `__init__`,
including those inherited from a base class that is not exported. A member is omitted if:

- its name starts with an underscore, or it is an `UnsupportedAttribute`;
- it overrides a member of an exported base class; or
- its docstring, that of a member that it overrides, or that of a class that declares either,
  starts with `INTERNAL_MARKER`. On `__init__`, the marker hides the constructor's signature.

Every other entry must have a docstring: see `list_undocumented_entries`.
"""

import ast
import copy
import dataclasses
import enum
import functools
import importlib
import inspect
import re
import sys
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import crepe

PACKAGES = (
    "crepe",
    "crepe.check",
    "crepe_adapters",
    "crepe_adapters.liquid",
    "crepe_adapters.tactics",
)
OUTPUT_PATH = Path(__file__).with_name("reference.md")
INTERNAL_MARKER = "Internal:"
STATE_DECLARATIONS = ("saved_fields", "shallow_attributes")
"""Class attributes that Component documents once, for every class that sets them."""
HEADER = """# Reference

`python docs/make_reference.py` generates this page from the docstrings and type annotations.
A class omits the members of the public class that it inherits from. See also the
[manual](../README.md#manual).
"""


@dataclass(frozen=True)
class Entry:
    """One heading of the page, or one of its `members`."""

    name: str
    suffix: str
    """The source text that follows the name: a signature, or a type and a default value."""
    docstring: str
    notes: str = ""
    """Generated sentences that follow the docstring."""
    members: Sequence[Entry] = ()

    @property
    def description(self) -> str:
        return f"{self.docstring} {self.notes}".strip()


@dataclass(frozen=True)
class Definition:
    """The statement that defines `name` in a module, a class or a constructor."""

    name: str
    node: ast.stmt
    docstring: str
    module: ModuleType


# Parsing


def normalize_docstring(docstring: str | None) -> str:
    """Return `docstring` on one line, without its doctest examples."""
    return " ".join((docstring or "").partition(">>>")[0].split())


def iter_definitions(body: list[ast.stmt], module: ModuleType) -> Iterator[Definition]:
    """Yield the definitions in `body`. An assignment's docstring is the string that follows it."""
    for node, next_node in zip(body, [*body[1:], None], strict=True):
        match next_node:
            case ast.Expr(ast.Constant(str(docstring))):
                pass
            case _:
                docstring = None
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
                if any(name.endswith(("overload", ".setter")) for name in decorators):
                    continue
                names = [node.name]
                docstring = ast.get_docstring(node)
            case ast.TypeAlias(target) | ast.AnnAssign(target):
                names = [ast.unparse(target)]
            case ast.Assign(targets):
                names = [ast.unparse(target) for target in targets]
            case _:
                continue
        for name in names:
            yield Definition(name, node, normalize_docstring(docstring), module)


@functools.cache
def parse_module(module: ModuleType) -> list[ast.stmt]:
    return ast.parse(inspect.getsource(module)).body


@functools.cache
def find_definition(module: ModuleType, name: str) -> Definition | None:
    """Return the definition of a global of `module`, following imports within crepe's packages."""
    for definition in iter_definitions(parse_module(module), module):
        if definition.name == name:
            return definition
    for node in parse_module(module):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("crepe"):
            source_module = importlib.import_module(node.module)
            for alias in node.names:
                if name == (alias.asname or alias.name) and source_module is not module:
                    return find_definition(source_module, alias.name)
    return None


def iter_member_definitions(cls: type) -> Iterator[Definition]:
    """Yield the definitions in the body of `cls`, then its documented instance attributes."""
    module = sys.modules[cls.__module__]
    definitions = list(iter_definitions(find_definition(module, cls.__name__).node.body, module))
    yield from definitions
    for constructor in (item.node for item in definitions if item.name == "__init__"):
        annotations = {
            parameter.arg: parameter.annotation
            for parameter in ast.walk(constructor.args)
            if isinstance(parameter, ast.arg)
        }
        for attribute in iter_definitions(constructor.body, module):
            prefix, _, name = attribute.name.partition(".")
            if prefix == "self" and name.isidentifier() and attribute.docstring:
                # The initial value is not a default, so only its type is kept.
                annotation = getattr(attribute.node, "annotation", None) or annotations.get(name)
                annotation = annotation or infer_annotation(attribute.node.value, module)
                node = ast.AnnAssign(ast.Name(name), annotation, None, simple=1)
                yield Definition(name, node, attribute.docstring, module)


def evaluate(node: ast.expr, module: ModuleType) -> object:
    return eval(ast.unparse(node), vars(module))


# Types and default values


@functools.cache
def get_exports(package_name: str) -> dict[str, object]:
    package = importlib.import_module(package_name)
    return {name: getattr(package, name) for name in package.__all__}


def is_exported(value: object) -> bool:
    return any(value is export for name in PACKAGES for export in get_exports(name).values())


class AliasExpander(ast.NodeTransformer):
    """Replaces each type alias that has no entry on the page with its value."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def visit_Name(self, node: ast.Name) -> ast.expr:
        definition = find_definition(self.module, node.id)
        if definition and isinstance(definition.node, ast.TypeAlias):
            alias = getattr(definition.module, definition.name)
            if not is_exported(alias) and not alias.__type_params__:
                return expand_aliases(definition.node.value, definition.module)
        return node


def expand_aliases(annotation: ast.expr, module: ModuleType) -> ast.expr:
    return AliasExpander(module).visit(copy.deepcopy(annotation))


def get_return_annotation(function: ast.expr, module: ModuleType) -> ast.expr | None:
    """Return the return annotation of the function that the expression `function` evaluates to."""
    match function:
        case ast.Call(callee, [inner]) if evaluate(callee, module) is crepe.check.optional:
            annotation = get_return_annotation(inner, module)
            return annotation and ast.BinOp(annotation, ast.BitOr(), ast.Constant(None))
    value = evaluate(function, module)
    while isinstance(value, functools.partial):
        value = value.func
    if inspect.isclass(value):
        return ast.Name(value.__name__)
    source_module = sys.modules[value.__module__]
    definition = value.__module__.startswith("crepe") and find_definition(
        source_module, value.__name__
    )
    if not definition or definition.node.type_params:
        return None
    return expand_aliases(definition.node.returns, source_module)


def infer_annotation(value: ast.expr, module: ModuleType) -> ast.expr | None:
    """Return the type of a literal or of a call to a global, or None for any other `value`."""
    match value:
        case ast.Constant(constant) if constant is not None:
            return ast.Name(type(constant).__name__)
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name))) if name in vars(module):
            return get_return_annotation(value.func, module)
    return None


def format_default(value: ast.expr, module: ModuleType) -> str:
    """Return the source of a default value, with constants replaced by literals where possible."""
    if isinstance(value, ast.Name) and hasattr(module, value.id):
        constant = getattr(module, value.id)
        if isinstance(constant, tuple):
            return repr(tuple(constant))
        if type(constant) in (int, float, str):
            return repr(constant)
        if value.id.startswith("_"):
            return "..."
    return ast.unparse(value)


def format_attribute(definition: Definition) -> str:
    """Return `: type = default` for an assignment. Either part is omitted if there is none."""
    module, default = definition.module, definition.node.value
    annotation = getattr(definition.node, "annotation", None)
    match annotation:
        case ast.Subscript(ast.Name("ClassVar" | "Final" | "Setting"), argument):
            annotation = argument
    callee = evaluate(default.func, module) if isinstance(default, ast.Call) else None
    if callee is dataclasses.field:
        default = next((item.value for item in default.keywords if item.arg == "default"), None)
    elif callee is crepe.Setting:
        check_function, default = default.args
        annotation = annotation or get_return_annotation(check_function, module)
        # None is only a placeholder in a Setting whose constructor argument is required.
        if annotation and ast.unparse(default) == "None" and "None" not in ast.unparse(annotation):
            default = None
    elif default and not annotation:
        annotation = ast.Name(type(evaluate(default, module)).__name__)
    type_text = f": {ast.unparse(expand_aliases(annotation, module))}" if annotation else ""
    return type_text + (f" = {format_default(default, module)}" if default else "")


def describe_keywords(parameter: ast.arg, module: ModuleType) -> str:
    """Return a sentence with the keys of `**parameter: Unpack[T]`, unless `T` has an entry."""
    match parameter.annotation:
        case ast.Subscript(ast.Name("Unpack"), argument):
            typed_dict = evaluate(argument, module)
            if not is_exported(typed_dict):
                keys = [f"`{key.name}{key.suffix}`" for key in create_member_entries(typed_dict)]
                return f"`**{parameter.arg}` accepts {', '.join(keys)}."
    return ""


# Entries


def create_function_entry(name: str, definition: Definition) -> Entry:
    function, module = definition.node, definition.module
    parameters = copy.deepcopy(function.args)
    for group in (parameters.posonlyargs, parameters.args):
        group[:] = [parameter for parameter in group if parameter.arg not in ("self", "cls")]
    notes = describe_keywords(parameters.kwarg, module) if parameters.kwarg else ""
    if notes:
        parameters.kwarg.annotation = None
    elif parameters.kwarg and parameters.kwarg.arg.startswith("unknown"):
        parameters.kwarg = None  # it exists only to be passed to `reject_keywords`
    for defaults in (parameters.defaults, parameters.kw_defaults):
        defaults[:] = [value and ast.Name(format_default(value, module)) for value in defaults]
    parameter_text = ast.unparse(AliasExpander(module).visit(parameters))
    signature = f"({re.sub(r'(:[^=]+)=', r'\1 = ', parameter_text)})"
    if function.returns and name != "__init__":
        return_type = ast.unparse(expand_aliases(function.returns, module))
        if any(ast.unparse(item).endswith("contextmanager") for item in function.decorator_list):
            return_type = re.sub(r"^\w+", "ContextManager", return_type)
        signature += f" -> {return_type}"
    return Entry(name, signature, definition.docstring, notes)


def create_member_entry(cls: type, definition: Definition) -> Entry:
    name, node = definition.name, definition.node
    if not isinstance(node, ast.FunctionDef):
        suffix = "" if issubclass(cls, enum.Enum) else format_attribute(definition)
    elif isinstance(inspect.getattr_static(cls, name), property | functools.cached_property):
        suffix = f": {ast.unparse(expand_aliases(node.returns, definition.module))}"
    else:
        return create_function_entry(name, definition)
    return Entry(name, suffix, definition.docstring)


def get_base_classes(cls: type) -> list[type]:
    """Return `cls` and its bases in method resolution order, without those from other packages."""
    return [base for base in cls.__mro__ if base.__module__.startswith("crepe")]


def get_exported_parent(cls: type) -> type | None:
    return next(filter(is_exported, get_base_classes(cls)[1:]), None)


def create_member_entries(cls: type) -> list[Entry]:
    """Return the members that the page lists for `cls`, including `__init__`."""
    parent = get_exported_parent(cls)
    overrides_by_name: dict[str, list[Definition]] = {}
    omitted_names = set(dir(parent)) - {"__init__"} if parent else set()
    for base in get_base_classes(cls):
        if parent and base in parent.__mro__:
            continue
        is_internal_base = normalize_docstring(base.__doc__).startswith(INTERNAL_MARKER)
        for definition in iter_member_definitions(base):
            name = definition.name
            if name == "__init__" and name in overrides_by_name:
                continue  # a constructor does not inherit its visibility
            overrides_by_name.setdefault(name, []).append(definition)
            if (
                is_internal_base
                or definition.docstring.startswith(INTERNAL_MARKER)
                or (definition.name in STATE_DECLARATIONS and not definition.docstring)
                or (name.startswith("_") and name != "__init__")
                or type(vars(base).get(name)).__name__ == "UnsupportedAttribute"
            ):
                omitted_names.add(name)
    entries = []
    for name, overrides in overrides_by_name.items():
        if name not in omitted_names:
            docstring = next((item.docstring for item in overrides if item.docstring), "")
            definition = dataclasses.replace(overrides[0], docstring=docstring)
            entries.append(create_member_entry(cls, definition))
    return entries


def create_class_entry(name: str, cls: type, docstring: str) -> Entry:
    members = {member.name: member for member in create_member_entries(cls)}
    constructor = members.pop("__init__", None)
    is_created_by_scene = issubclass(cls, crepe.System) and cls is not crepe.System
    if constructor is None or is_created_by_scene:
        constructor = Entry("__init__", "", "")
    for parameter_name in members.keys() & set(re.findall(r"(\w+):", constructor.suffix)):
        # The constructor's default takes precedence over that of the class attribute.
        member = members[parameter_name]
        if member.suffix.startswith(":"):
            type_text = member.suffix.partition(" = ")[0]
            members[parameter_name] = dataclasses.replace(member, suffix=type_text)
    parent = get_exported_parent(cls)
    notes = constructor.description + (f" Inherits from `{parent.__name__}`." if parent else "")
    return Entry(name, constructor.suffix, docstring, notes.strip(), list(members.values()))


def create_entry(package: ModuleType, name: str) -> Entry:
    value = getattr(package, name)
    if inspect.ismodule(value):
        return Entry(name, ": module", normalize_docstring(value.__doc__))
    definition = find_definition(package, name)
    if isinstance(definition.node, ast.ClassDef):
        return create_class_entry(name, value, definition.docstring)
    if isinstance(definition.node, ast.FunctionDef):
        return create_function_entry(name, definition)
    if isinstance(value, typing.TypeAliasType):
        aliased_type = expand_aliases(definition.node.value, definition.module)
        return Entry(name, f" = {ast.unparse(aliased_type)}", definition.docstring, "A type alias.")
    annotation = getattr(definition.node, "annotation", ast.Name(type(value).__name__))
    return Entry(name, f": {ast.unparse(annotation)}", definition.docstring)


def create_entries(package_name: str) -> list[Entry]:
    package = importlib.import_module(package_name)
    return [create_entry(package, name) for name in package.__all__]


def list_undocumented_entries() -> list[str]:
    """Return the qualified name of every entry and member that has no docstring."""
    names = []
    for package_name in PACKAGES:
        for entry in create_entries(package_name):
            prefix = f"{package_name}.{entry.name}"
            if not entry.docstring:
                names.append(prefix)
            names += [f"{prefix}.{member.name}" for member in entry.members if not member.docstring]
    return names


def render_entry(entry: Entry) -> str:
    members = [f"- `{item.name}{item.suffix}`: {item.description}" for item in entry.members]
    paragraphs = [f"### `{entry.name}{entry.suffix}`", entry.description, "\n".join(members)]
    return "\n\n".join(filter(None, paragraphs))


def render_page() -> str:
    sections = [HEADER.strip()]
    for package_name in PACKAGES:
        sections.append(f"## {package_name}")
        sections += map(render_entry, create_entries(package_name))
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_page(), encoding="utf-8")
    for undocumented_name in list_undocumented_entries():
        print(f"{undocumented_name} has no docstring", file=sys.stderr)
