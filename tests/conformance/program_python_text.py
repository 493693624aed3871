"""Random Python spellings of a key."""

import unicodedata
from collections.abc import Sequence

from program_plans import Key, Value
from program_text import Speller, Spelling, codes, indented, merged

ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n"}


class PythonSpeller(Speller):
    def spellings(self) -> Sequence[Spelling]:
        return self.f_string, self.f_string, self.added, self.percent, self.formatted, self.joined, self.replaced

    def carriers(self) -> Sequence[Spelling]:
        return self.function, self.function, self.attribute, self.method, self.closure

    def literal(self, text: str) -> str:
        if self.chance(0.08) and '"' not in text and "\n" not in text and not text.endswith("\\"):
            return f'r"{text}"'
        cut = self.rng.randint(0, len(text))
        if self.chance(0.05):
            return f"({self.quoted(text[:cut])} {self.quoted(text[cut:])})"
        if self.chance(0.05):
            return '"""' + "\\\n".join(self.escaped(half, '"') for half in (text[:cut], text[cut:])) + '"""'
        return self.quoted(text)

    def quoted(self, text: str) -> str:
        quote = self.rng.choice("\"'")
        return quote + self.escaped(text, quote) + quote

    def escaped(self, text: str, quote: str, in_f_string: bool = False) -> str:
        rate = self.rng.choice((0, 0, 0, 0.4))
        plain = ESCAPES | {quote: f"\\{quote}"} | ({"{": "{{", "}": "}}"} if in_f_string else {})
        return "".join(
            self._escape(each)
            if self.chance(rate / 4 if each.isascii() and each.isalnum() else rate)
            else plain.get(each, each)
            for each in text
        )

    def _escape(self, character: str) -> str:
        point = ord(character)
        forms = [f"\\U{point:08x}"]
        forms += [f"\\u{point:04X}"] if point < 0x10000 else []
        forms += [f"\\x{point:02x}", f"\\{point:03o}"] if point < 0x100 else []
        forms += [f"\\N{{{name}}}"] if (name := unicodedata.name(character, "")).startswith(("LEFT", "RIGHT")) else []
        return self.rng.choice(forms)

    def as_text(self, value: Value) -> str:
        return {"text": "@", "number": "str(@)", "padded": 'f"{@:05d}"'}[value.kind].replace("@", value.code)

    def constant(self, code: str) -> str:
        name = self.name("TEXT")
        form, use = self.rng.choice(
            (
                ("{0} = {1}", "{0}"),
                ("{0}: str = {1}", "{0}"),
                ("class {0}:\n    VALUE = {1}", "{0}.VALUE"),
                ("{0} = {{'main': {1}, 'spare': '{{x}}'}}", "{0}['main']"),
            )
        )
        self.definitions.append(form.format(name, code))
        return use.format(name)

    def f_string(self, key: Key, depth: int) -> str:
        body = ""
        for piece in self.pieces(key, depth):
            if isinstance(piece, str):
                body += self.escaped(piece, '"', in_f_string=True)
            elif set(piece.code) & set("\"'\\\n#{}:"):
                # Before Python 3.12, a field cannot hold most literals.
                return self.formatted(key, depth)
            else:
                body += f"{{{piece.code}{self._specifier(piece)}}}"
        return f'f"{body}"'

    def added(self, key: Key, depth: int) -> str:
        return f"({' + '.join(self._terms(key, depth))})"

    def percent(self, key: Key, depth: int) -> str:
        pieces, named, template = self.pieces(key, depth), self.chance(0.25), ""
        for index, piece in enumerate(pieces):
            if isinstance(piece, str):
                template += piece.replace("%", "%%")
            else:
                conversion = {"text": "s", "number": self.rng.choice("sdi"), "padded": "05d"}[piece.kind]
                template += f"%(v{index}){conversion}" if named else f"%{conversion}"
        if named:
            entries = (f"'v{index}': {each.code}" for index, each in enumerate(pieces) if isinstance(each, Value))
            return f"({self.template(template)} % {{{', '.join(entries)}}})"
        return f"({self.template(template)} % ({', '.join(codes(pieces))}))"

    def formatted(self, key: Key, depth: int) -> str:
        pieces, style, template = self.pieces(key, depth), self.rng.choice(("automatic", "numbered", "named")), ""
        arguments = codes(pieces)
        if style != "automatic":
            self.rng.shuffle(arguments)
        for piece in pieces:
            if isinstance(piece, str):
                template += piece.replace("{", "{{").replace("}", "}}")
            else:
                index = arguments.index(piece.code)
                field = {"automatic": "", "numbered": str(index), "named": f"v{index}"}[style]
                template += f"{{{field}{self._specifier(piece)}}}"
        if style == "named":
            arguments = [f"v{index}={code}" for index, code in enumerate(arguments)]
        return f"{self.template(template)}.format({', '.join(arguments)})"

    def joined(self, key: Key, depth: int) -> str:
        if ":" not in key:
            return f"''.join([{', '.join(self._terms(key, depth))}])"
        return self.literal(":") + self.rng.choice((".join([{}])", ".join(({}))")).format(self.fields(key, depth))

    def as_bytes(self, key: Key, depth: int) -> str:
        if self.chance(0.5):
            return self.rng.choice(("{}.encode()", "bytes({}, 'utf-8')")).format(self.spell(key, depth))
        parts = [each.encode() if isinstance(each, str) else f"{self.as_text(each)}.encode()" for each in merged(key)]
        if self.chance(0.5):
            return f"({' + '.join(map(_bytes_code, parts))})"
        template = b"".join(each.replace(b"%", b"%%") if isinstance(each, bytes) else b"%b" for each in parts)
        return f"({template!r} % ({', '.join(each for each in parts if isinstance(each, str))}))"

    def statements(self, key: Key, depth: int) -> tuple[list[str], str]:
        """Statements to run first, and the expression that then gives the key."""
        name = self.name("key")
        match self.rng.randrange(6):
            case 0:
                first, *rest = self._terms(key, depth)
                return [f"{name} = {first}", *(f"{name} += {term}" for term in rest)], name
            case 1:
                appends = (f"{name}.append({term})" for term in self._terms(key, depth))
                return [f"{name} = []", *appends], f"''.join({name})"
            case 2:
                return [f"{name} = '{{stale}}'", f"{name} = {self.spell(key, depth)}"], name
            case 3:
                return [f"{name} = {self.spell(key, depth)}"], name
        return [], self.spell(key, depth)

    def function(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        name = self.name("build")
        lines, result = self.statements(inner, depth)
        self.define(f"def {name}({', '.join(codes(arguments))}):", [*lines, f"return {result}"])
        if self.chance(0.3):
            return f"{name}({', '.join(f'{p.code}={a.code}' for p, a in reversed(arguments.items()))})"
        return f"{name}({', '.join(codes(arguments.values()))})"

    def attribute(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        owner, name = self.name("Names"), self.name("key")
        head = f"def __init__({', '.join(['self', *codes(arguments)])}):"
        self.define(f"class {owner}:", [head, f"    self.{name} = {self.spell(inner, depth)}"])
        return f"{owner}({', '.join(codes(arguments.values()))}).{name}"

    def method(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        owner, name, is_property = self.name("Layout"), self.name("key"), self.chance(0.5)
        held: Key = [Value(f"self.{atom.code}", atom.kind) if isinstance(atom, Value) else atom for atom in inner]
        members = [f"{each.code}: {'str' if each.kind == 'text' else 'int'}" for each in arguments]
        members += ["@property"] if is_property else []
        members += [f"def {name}(self):", f"    return {self.spell(held, depth)}"]
        self.define(f"@dataclass\nclass {owner}:", members)
        return f"{owner}({', '.join(codes(arguments.values()))}).{name}{'' if is_property else '()'}"

    def closure(self, key: Key, depth: int) -> str:
        inner, arguments = self.parameters(key)
        name = self.name("make")
        self.define(f"def {name}({', '.join(codes(arguments))}):", [f"return lambda: {self.spell(inner, depth)}"])
        return f"{name}({', '.join(codes(arguments.values()))})()"

    def define(self, head: str, body: list[str]) -> None:
        self.definitions.append("\n".join([head, *indented(body)]))

    def _terms(self, key: Key, depth: int) -> list[str]:
        return [self.literal(each) if isinstance(each, str) else self.as_text(each) for each in self.pieces(key, depth)]

    def _specifier(self, value: Value) -> str:
        return self.rng.choice({"text": ("", "", "", "!s"), "number": ("", ":d"), "padded": (":05d",)}[value.kind])


def _bytes_code(part: bytes | str) -> str:
    return repr(part) if isinstance(part, bytes) else part
