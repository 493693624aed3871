"""Writes a redis-py program that takes a plan's keys to one multi-key operation."""

from random import Random

from program_plans import Key, Plan
from program_python_text import PythonSpeller
from program_text import ARGV_SCRIPT, LOOPING_SCRIPT, Keys, indented

CLIENTS = {
    "redis.Redis": "import redis",
    "Redis": "from redis import Redis",
    "RedisCluster": "from redis.cluster import RedisCluster",
}
LOOPS = {"ids": "item in ids", "words": "item in ('day', 'week', 'year')", "range": "index in range(3)"}
COMMANDS = (
    "r.mget($list)",
    "r.mget($spread)",
    "r.mset({key: 1 for key in $list})",
    "r.mset({$a: 1, $b: 2})",
    "r.delete($spread)",
    "r.exists($spread)",
    "r.sinter($list)",
    "r.sunion(keys=$list)",
    "r.pfcount($spread)",
    "r.sdiffstore($a, [$rest])",
    "r.zunionstore($a, [$rest])",
    "r.bitop('OR', $a, $rest)",
    "r.rpoplpush($a, $b)",
    "r.smove(dst=$b, src=$a, value='{member}')",
    "r.copy($a, $b)",
    "r.execute_command('SUNION', $spread)",
)
SCRIPTS = (
    "r.eval($looping, $size, $spread)",
    "r.eval($looping, $size, $spread, 'not:a:key')",
    "r.evalsha(r.script_load($looping), $size, $spread)",
    "r.register_script($looping)(keys=$list, args=['{other}'])",
    "r.eval($argv, 1, $a, $b)",
)
QUEUED = ("pipe.incr({})", "pipe.set({}, 1)", "pipe.expire({}, 60)", "pipe.get({})")


class PythonProgram(PythonSpeller):
    def __init__(self, rng: Random, serial: int) -> None:
        super().__init__(rng, serial)
        self.client = rng.choice(list(CLIENTS))

    def source(self, plan: Plan) -> str:
        lines, keys = self.keys(plan)
        head = f"def enter(r: {self.client}, user: str, order: str, number: int, ids: list[str], flag: bool):"
        self.define(head, [*lines, *self.wrapped(keys, self.rng.choice((0, 0, 1, 1, 2)))])
        return "\n\n\n".join([f"from dataclasses import dataclass\n\n{CLIENTS[self.client]}", *self.definitions]) + "\n"

    def keys(self, plan: Plan) -> tuple[list[str], Keys]:
        lines, singles = [], []
        for key in plan.keys:
            before, code = ([], self.as_bytes(key, 1)) if self.chance(0.1) else self.statements(key, 2)
            lines += before
            singles.append(code)
        if plan.otherwise:
            lines.append(f"last = {singles[-1]} if flag else {self.spell(plan.otherwise, 1)}")
            singles[-1] = "last"
        if plan.run:
            return [*lines, *self.looped(singles, plan.run, LOOPS[plan.loop])], _named("keys")
        spread = ", ".join(singles)
        match self.rng.randrange(6):
            case 0:
                return [*lines, f"keys = [{spread}]"], _named("keys")
            case 1:
                return [*lines, "keys = []", *(f"keys.append({each})" for each in singles)], _named("keys")
        return lines, Keys(f"[{spread}]", spread, str(len(singles)), singles)

    def looped(self, singles: list[str], run: Key, loop: str) -> list[str]:
        start = f"keys = [{', '.join(singles)}]"
        if self.chance(0.5):
            before, code = self.statements(run, 2)
            return [start, f"for {loop}:", *indented([*before, f"keys.append({code})"])]
        each = f"{self.spell(run, 2)} for {loop}"
        if not singles:
            return [f"keys = [{each}]"]
        return self.rng.choice(([f"{start} + [{each}]"], [start, f"keys.extend({each})"]))

    def wrapped(self, keys: Keys, levels: int) -> list[str]:
        if levels == 0:
            return self.operation(keys)
        name, client = self.name("apply"), self.rng.choice(("r", f"r: {self.client}"))
        inner, parameters, arguments = _named("names"), "names", keys.listed
        if keys.singles and self.chance(0.5):
            singles = [f"name{index}" for index in range(len(keys.singles))]
            parameters, arguments = ", ".join(singles), keys.spread
            inner = Keys(f"[{parameters}]", parameters, keys.size, singles)
        elif self.chance(0.4):
            parameters, arguments = "*names", keys.spread
        body = self.wrapped(inner, levels - 1)
        if self.chance(0.5):
            self.define(f"def {name}({client}, {parameters}):", body)
            return [f"{name}(r, {arguments})"]
        owner = self.name("Store")
        members = [f"def __init__(self, {client}):", "    self.backend = r", f"def {name}(self, {parameters}):"]
        self.define(f"class {owner}:", [*members, *indented(["r = self.backend", *body])])
        return [f"{owner}(r).{name}({arguments})"]

    def operation(self, keys: Keys) -> list[str]:
        if self.chance(0.3):
            return self.pipeline(keys)
        template = self.rng.choice([each for each in (SCRIPTS if self.chance(0.3) else COMMANDS) if keys.fit(each)])
        scripts = {"looping": LOOPING_SCRIPT, "argv": ARGV_SCRIPT}
        used = {name: self.template(text) for name, text in scripts.items() if f"${name}" in template}
        return [keys.fill(template, **used)]

    def pipeline(self, keys: Keys) -> list[str]:
        command = self.rng.choice(QUEUED)
        if self.chance(0.25):
            name = self.name("queue")
            self.define(f"def {name}(pipe, key):", [command.format("key")])
            command = f"{name}(pipe, {{}})"
        queue = [command.format(key) for key in keys.singles]
        queue = queue or [f"for key in {keys.listed}:", f"    {command.format('key')}"]
        if keys.singles and self.chance(0.25):
            watched = keys.singles[0]
            if self.chance(0.5):
                return ["def body(pipe):", *indented(["pipe.multi()", *queue]), f"r.transaction(body, {watched})"]
            queue = [f"pipe.watch({watched})", "pipe.multi()", *queue]
            options = "transaction=True"
        else:
            options = self.rng.choice(("", "", "transaction=True", "transaction=True", "transaction=False"))
        if self.chance(0.5):
            return [f"with r.pipeline({options}) as pipe:", *indented([*queue, "pipe.execute()"])]
        return [f"pipe = r.pipeline({options})", *queue, "pipe.execute()"]


def _named(name: str) -> Keys:
    return Keys(name, f"*{name}", f"len({name})")
