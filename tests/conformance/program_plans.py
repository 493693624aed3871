"""The keys of a generated program, whatever its language. Only a real run says whether they share a slot."""

import re
from dataclasses import dataclass
from random import Random
from typing import Literal

# What every entry function takes after its client: user, order, number, ids and flag. No source shows these values.
SAMPLES = (
    ("ada", "o-17", 7, ["k1", "k2", "k3"], True),
    ("Zoë 9", "88213", 1234567, ["north", "south"], False),
    ("u:40", "f3a9", 2048, ["5", "6", "7", "8"], True),
)
STEMS = ("user", "cart", "app:v2", "job.7", "café", "订单", "50%", "it's", 'a"b', "dir\\new", "a b", "t\tab", "🔑")
FIELDS = ("name", "level", "items", "total", "seen", "lock", "été", "2024", "%s", "$1")
TAGS = ("<user>", "<user>", "<user>", "<number>", "<padded>", "u:<user>", "<user>:<order>", "é-<number>", "eu", "00042")
# Tags that a wrong reading of an escape or a format would make equal.
NEAR_TAGS = (
    ("<user>", "<order>"),
    ("<number>", "<padded>"),
    ("a:<user>", "a-<user>"),
    ("<user>:<order>", "<order>:<user>"),
    ("{<user>}", "<user>"),
    ("<user> ", "<user>"),
    ("caf\u00e9", "cafe\u0301"),
    ("t\tab", "t\\tab"),
    ("5%", "5%%"),
    ("it's", "its"),
    ("00042", "42"),
    ("EU", "eu"),
)
# Untagged keys that happen to share a slot.
ONE_SLOT = (("page:98", "page:500"), ("été:104", "订单:500"), ("job.179", "a\\b:2004"))


@dataclass(frozen=True)
class Value:
    """An expression in the program's language. A padded value is a number written with five digits."""

    code: str
    kind: Literal["text", "number", "padded"] = "text"


# Single characters and values.
Key = list[str | Value]
INPUTS = {
    "user": Value("user"),
    "order": Value("order"),
    "number": Value("number", "number"),
    "padded": Value("number", "padded"),
    "item": Value("item"),
    "index": Value("index", "number"),
}


@dataclass(frozen=True)
class Plan:
    keys: list[Key]
    # Takes the place of the last key when `flag` is false.
    otherwise: Key | None = None
    # One more key for each turn of a loop, over the input `ids`, over literal words, or over a range.
    run: Key | None = None
    loop: Literal["ids", "words", "range"] = "ids"


def plan(rng: Random) -> Plan:
    together = rng.random() < 0.44
    if rng.random() < 0.25:
        return _with_run(rng, together)
    texts = _together(rng) if together else _apart(rng)
    rng.shuffle(texts)
    otherwise = _key(texts[-1] + ":old") if rng.random() < 0.08 else None
    return Plan([_key(text) for text in texts], otherwise)


def _together(rng: Random) -> list[str]:
    stem, other = rng.sample(STEMS, 2)
    a, b, c = rng.sample(FIELDS, 3)
    tag = rng.choice(TAGS)
    shapes = [
        (6, [f"{stem}:{{{tag}}}:{a}", f"{stem}:{{{tag}}}:{b}"]),
        (4, [f"{stem}:{{{tag}}}", f"{other}:{{{tag}}}:{b}", f"{{{tag}}}:{c}:<order>"]),
        (2, [f"{stem}:{tag}", f"{{{stem}:{tag}}}:{a}"]),
        (1, ["<user>", f"{{<user>}}:{a}"]),
        (1, [f"{stem}:{tag}:{a}"] * 2),
        (1, [f"{{{tag}}}:{{{a}}}", f"{{{tag}}}:{{{b}}}"]),
        (1, [f"{stem}:{{{{{tag}}}}}:{a}", f"{other}}}:{{{{{tag}}}:{b}"]),
        (1, [f"<order>:{a}:{{{tag}}}", f"<order>:{b}:{{{tag}}}"]),
        (1, [f"{stem}:{{user}}:<user>", f"{other}:{{user}}:<order>"]),
        (1, list(rng.choice(ONE_SLOT))),
    ]
    return _weighted(rng, shapes)


def _apart(rng: Random) -> list[str]:
    stem, other = rng.sample(STEMS, 2)
    a, b, c = rng.sample(FIELDS, 3)
    tag = rng.choice(TAGS)
    near = rng.choice(NEAR_TAGS)
    shapes = [
        (5, [f"{stem}:{tag}:{a}", f"{stem}:{tag}:{b}"]),
        (2, [f"{stem}:<user>", f"{stem}:<order>"]),
        (1, [f"{stem}:{a}", f"{other}:{b}", f"{stem}:{c}"]),
        (3, [f"{stem}:{{{tag}}}:{a}", f"{stem}:{{{tag}}}:{b}", f"{stem}:{tag}:{c}"]),
        (5, [f"{stem}:{{{each}}}:{a}" for each in near]),
        (1, [f"{stem}:{{<user>}}", f"{other}:{{<order>}}"]),
        (1, [f"{stem}:{{}}:{{{tag}}}:{a}", f"{stem}:{{}}:{{{tag}}}:{b}"]),
        (1, [f"{stem}:{{{tag}:{a}", f"{stem}:{{{tag}:{b}"]),
        (1, [f"{stem}:}}{tag}{{:{a}", f"{stem}:}}{tag}{{:{b}"]),
        (1, [f"{{{a}}}:{{{tag}}}", f"{{{b}}}:{{{tag}}}"]),
        (1, [f"<user>:{a}", f"<user>:{b}"]),
    ]
    return _weighted(rng, shapes)


def _with_run(rng: Random, together: bool) -> Plan:
    stem, tag = rng.choice(STEMS), rng.choice(TAGS)
    loop: Literal["ids", "words", "range"] = rng.choice(("ids", "ids", "words", "range"))
    each = "<index>" if loop == "range" else "<item>"
    head, run = f"{stem}:{{{tag}}}", f"{stem}:{{{tag}}}:{each}"
    shapes = [[run], [head, run]]
    if not together:
        shapes = [
            [f"{stem}:{each}"],
            [f"{stem}:{{{each}}}:{tag}"],
            [head, f"{stem}:{tag}:{each}"],
            [f"{stem}:all", run],
        ]
    *keys, last = map(_key, rng.choice(shapes))
    return Plan(keys, run=last, loop=loop)


def _weighted(rng: Random, shapes: list[tuple[int, list[str]]]) -> list[str]:
    return rng.choices([texts for _, texts in shapes], [weight for weight, _ in shapes])[0]


def _key(text: str) -> Key:
    return [INPUTS[name] if name else character for name, character in re.findall(r"<(\w+)>|(.)", text)]
