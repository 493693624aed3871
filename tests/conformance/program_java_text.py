"""Random Java spellings of a key."""

import re
from collections.abc import Iterable, Sequence

from program_plans import Key, Value
from program_text import Speller, Spelling, codes, indented

ESCAPES = {"\\": "\\\\", '"': '\\"', "\t": "\\t", "\n": "\\n"}


class JavaSpeller(Speller):
    def spellings(self) -> Sequence[Spelling]:
        return self.added, self.added, self.formatted, self.message, self.builder, self.joined, self.replaced

    def carriers(self) -> Sequence[Spelling]:
        return self.function, self.function, self.field, self.record, self.closure

    def literal(self, text: str) -> str:
        if text and self.chance(0.08):
            cut = self.rng.randint(0, len(text))
            # A text block drops the blanks around each line, unless they are escapes.
            lines = [self.escaped(half).replace(" ", "\\s") for half in (text[:cut], text[cut:]) if half]
            margin = "\n" + " " * 12
            return '"""' + margin + f"\\{margin}".join(lines) + self.rng.choice(("", f"\\{margin}")) + '"""'
        return f'"{self.escaped(text)}"'

    def escaped(self, text: str) -> str:
        rate = self.rng.choice((0, 0, 0, 0.4))
        return "".join(
            self._escape(each)
            if self.chance(rate / 4 if each.isascii() and each.isalnum() else rate)
            else ESCAPES.get(each, each)
            for each in text
        )

    def _escape(self, character: str) -> str:
        # Unicode escapes are read before the literal is, so they cannot stand for a quote, a backslash or a blank.
        if character in ESCAPES or character == " " or (ord(character) < 0x100 and self.chance(0.4)):
            return f"\\{ord(character):03o}"
        return "".join(f"\\u{unit}" for unit in re.findall("....", character.encode("utf-16-be").hex()))

    def as_text(self, value: Value) -> str:
        number = self.rng.choice(("String.valueOf(@)", "Long.toString(@)", '("" + @)'))
        return {"text": "@", "number": number, "padded": 'String.format("%05d", @)'}[value.kind].replace(
            "@", value.code
        )

    def constant(self, code: str) -> str:
        name = self.name("TEXT")
        form, use = self.rng.choice(
            (
                ("static final String {0} = {1};", "{0}"),
                ("private static final String {0} = {1};", "{0}"),
                ("interface {0} {{ String VALUE = {1}; }}", "{0}.VALUE"),
                (
                    'enum {0} {{ SPARE("{{x}}"), MAIN({1}); final String text; {0}(String t) {{ text = t; }} }}',
                    "{0}.MAIN.text",
                ),
            )
        )
        self.definitions.append(f"    {form.format(name, code)}")
        return use.format(name)

    def added(self, key: Key, depth: int) -> str:
        first, *rest = self._terms(key, depth)
        if self.chance(0.15):
            return first + "".join(f".concat(String.valueOf({term}))" for term in rest)
        return f"({' + '.join([first, *rest])})"

    def formatted(self, key: Key, depth: int) -> str:
        pieces, numbered, template = self.pieces(key, depth), self.chance(0.3), ""
        arguments = codes(pieces)
        if numbered:
            self.rng.shuffle(arguments)
        for piece in pieces:
            if isinstance(piece, str):
                template += piece.replace("%", "%%")
            else:
                template += f"%{arguments.index(piece.code) + 1}$" if numbered else "%"
                template += {"text": "s", "number": self.rng.choice("sd"), "padded": "05d"}[piece.kind]
        if self.chance(0.3):
            return f"{self.template(template)}.formatted({', '.join(arguments)})"
        return f"String.format({', '.join([self.template(template), *arguments])})"

    def message(self, key: Key, depth: int) -> str:
        template, arguments = "", list[str]()
        for piece in self.pieces(key, depth):
            if isinstance(piece, str):
                template += re.sub(r"[{}][{}']*", r"'\g<0>'", piece.replace("'", "''"))
            else:
                # A number with no style gets thousands separators, which is a mistake that real code makes.
                style = ",number,#" if piece.kind == "number" and self.chance(0.7) else ""
                template += f"{{{len(arguments)}{style}}}"
                arguments.append(self.as_text(piece) if piece.kind == "padded" else piece.code)
        if not arguments:
            return self.added(key, depth)
        return f"MessageFormat.format({', '.join([self.template(template), *arguments])})"

    def builder(self, key: Key, depth: int) -> str:
        first, *rest = self._terms(key, depth)
        start = self.rng.choice(("StringBuilder({})", "StringBuilder(64).append({})", "StringBuffer().append({})"))
        return f"new {start.format(first)}{''.join(f'.append({term})' for term in rest)}.toString()"

    def joined(self, key: Key, depth: int) -> str:
        form = self.rng.choice(
            (
                "String.join({0}, {1})",
                "String.join({0}, List.of({1}))",
                "Stream.of({1}).collect(Collectors.joining({0}))",
            )
        )
        return form.format(self.literal(":"), self.fields(key, depth)) if ":" in key else self.added(key, depth)

    def statements(self, key: Key, depth: int) -> tuple[list[str], str]:
        """Statements to run first, and the expression that then gives the key."""
        name = self.name("key")
        match self.rng.randrange(6):
            case 0:
                first, *rest = self._terms(key, depth)
                return [f"String {name} = {first};", *(f"{name} += {term};" for term in rest)], name
            case 1:
                appends = (f"{name}.append({term});" for term in self._terms(key, depth))
                return [f"StringBuilder {name} = new StringBuilder();", *appends], f"{name}.toString()"
            case 2:
                return [f'String {name} = "{{stale}}";', f"{name} = {self.spell(key, depth)};"], name
            case 3:
                return [f"var {name} = {self.spell(key, depth)};"], name
        return [], self.spell(key, depth)

    def function(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        name = self.name("build")
        lines, result = self.statements(inner, depth)
        self.define(f"static String {name}({_declared(arguments)})", [*lines, f"return {result};"])
        return f"{name}({', '.join(codes(arguments.values()))})"

    def field(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        owner, name = self.name("Names"), self.name("key")
        members = [
            f"private final String {name};",
            *block(f"{owner}({_declared(arguments)})", [f"this.{name} = {self.spell(inner, depth)};"]),
            *block(f"String get_{name}()", [f"return {name};"]),
        ]
        self.define(f"static class {owner}", members)
        return f"new {owner}({', '.join(codes(arguments.values()))}).{self.rng.choice((name, f'get_{name}()'))}"

    def record(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        owner, name = self.name("Layout"), self.name("key")
        method = block(f"String {name}()", [f"return {self.spell(inner, depth)};"])
        self.define(f"record {owner}({_declared(arguments)})", method)
        return f"new {owner}({', '.join(codes(arguments.values()))}).{name}()"

    def closure(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        name = self.name("make")
        body = [f"return () -> {self.spell(inner, depth)};"]
        self.define(f"static Supplier<String> {name}({_declared(arguments)})", body)
        return f"{name}({', '.join(codes(arguments.values()))}).get()"

    def define(self, head: str, body: list[str]) -> None:
        self.definitions.append("\n".join(indented(block(head, body))))

    def _terms(self, key: Key, depth: int) -> list[str]:
        """Operands to append to each other. The first is a String, so the others may be numbers and chars."""
        first, *rest = self.pieces(key, depth)
        terms = [self.literal(first) if isinstance(first, str) else self.as_text(first)]
        for piece in rest:
            if isinstance(piece, Value):
                terms.append(self.as_text(piece) if piece.kind == "padded" else piece.code)
            elif piece[0] in "{}:" and self.chance(0.4):
                terms += [f"'{piece[0]}'", *([self.literal(piece[1:])] if piece[1:] else [])]
            else:
                terms.append(self.literal(piece))
        return terms


def block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{", *indented(body), "}"]


def _declared(parameters: Iterable[Value]) -> str:
    return ", ".join(f"{'String' if each.kind == 'text' else 'long'} {each.code}" for each in parameters)
