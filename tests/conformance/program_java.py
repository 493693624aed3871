"""Writes a Jedis program that takes a plan's keys to one multi-key operation."""

from random import Random

from program_java_text import JavaSpeller, block
from program_plans import Key, Plan
from program_text import ARGV_SCRIPT, LOOPING_SCRIPT, Keys

CLIENTS = ("Jedis", "Jedis", "RedisClient", "JedisCluster", "RedisClusterClient")
IMPORTS = """import java.nio.charset.StandardCharsets;
import java.text.MessageFormat;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.*;
import redis.clients.jedis.{};
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.util.SafeEncoder;
"""
WORDS = 'List.of("day", "week", "year")'
# The head of a loop, and a stream that does the same. `@` is the key.
LOOPS = {
    "ids": ("for (String item : ids)", "ids.stream().map(item -> @)"),
    "words": (f"for (String item : {WORDS})", f"{WORDS}.stream().map(item -> @)"),
    "range": ("for (int index = 0; index < 3; index++)", "IntStream.range(0, 3).mapToObj(index -> @)"),
}
# These have twins that take bytes.
COMMANDS = (
    "r.mget($spread);",
    "r.del($spread);",
    "r.exists($spread);",
    "r.sinter($spread);",
    "r.sunion($spread);",
    "r.pfcount($spread);",
    "r.sdiffstore($a, $rest);",
    "r.zunionstore($a, $rest);",
    "r.rpoplpush($a, $b);",
    "r.copy($a, $b, true);",
)
TEXT_COMMANDS = ('r.mset($a, "1", $b, "2");', 'r.msetnx($a, "{x}", $b, "{y}");', 'r.smove($a, $b, "{member}");')
SCRIPTS = (
    "r.eval($looping, $size, $spread);",
    'r.eval($looping, $list, List.of("not:a:key"));',
    "r.evalsha(r.scriptLoad($looping), $list, Collections.emptyList());",
    "r.eval($argv, 1, $a, $b);",
)
QUEUED = ("batch.incr({});", 'batch.set({}, "1");', "batch.expire({}, 60);", "batch.get({});")
ENCODERS = ("{}.getBytes(StandardCharsets.UTF_8)", "SafeEncoder.encode({})")


class JavaProgram(JavaSpeller):
    def __init__(self, rng: Random, serial: int) -> None:
        super().__init__(rng, serial)
        self.client = rng.choice(CLIENTS)

    def source(self, plan: Plan, name: str) -> str:
        lines, keys = self.keys(plan)
        parameters = f"{self.client} r, String user, String order, long number, List<String> ids, boolean flag"
        body = [*lines, *self.wrapped(keys, self.rng.choice((0, 0, 1, 1, 2)))]
        self.define(f"public static void enter({parameters})", body)
        members = "\n\n".join(self.definitions)
        return f"{IMPORTS.format(self.client)}\npublic class {name} {{\n{members}\n}}\n"

    def keys(self, plan: Plan) -> tuple[list[str], Keys]:
        lines, singles = [], []
        for key in plan.keys:
            before, code = self.statements(key, 2)
            lines += before
            singles.append(code)
        if plan.otherwise:
            lines.append(f"String last = flag ? {singles[-1]} : {self.spell(plan.otherwise, 1)};")
            singles[-1] = "last"
        adds = ["List<String> keys = new ArrayList<>();", *(f"keys.add({each});" for each in singles)]
        if plan.run:
            return [*lines, *self.looped(adds, plan.run, *LOOPS[plan.loop])], self.of_list("keys")
        match self.rng.randrange(7):
            case 0:
                return [*lines, f"String[] keys = {{{', '.join(singles)}}};"], _of_array("keys")
            case 1:
                return [*lines, *adds], self.of_list("keys")
        return lines, self.of_singles(singles)

    def looped(self, adds: list[str], run: Key, loop: str, stream: str) -> list[str]:
        if self.chance(0.5):
            before, code = self.statements(run, 2)
            return [*adds, *block(loop, [*before, f"keys.add({code});"])]
        mapped = stream.replace("@", self.spell(run, 2))
        if len(adds) == 1:
            return [f"List<String> keys = {mapped}{self.rng.choice(('.toList()', '.collect(Collectors.toList())'))};"]
        return [*adds, self.rng.choice((f"keys.addAll({mapped}.toList());", f"{mapped}.forEach(keys::add);"))]

    def wrapped(self, keys: Keys, levels: int) -> list[str]:
        if levels == 0:
            return self.operation(keys)
        name = self.name("apply")
        inner, parameters, arguments = self.of_list("names"), "List<String> names", keys.listed
        if keys.singles and self.chance(0.5):
            inner, arguments = self.of_singles([f"name{index}" for index in range(len(keys.singles))]), keys.spread
            parameters = ", ".join(f"String {each}" for each in inner.singles)
        elif self.chance(0.4):
            inner, parameters, arguments = _of_array("names"), "String... names", keys.spread
        body = self.wrapped(inner, levels - 1)
        if self.chance(0.5):
            self.define(f"static void {name}({self.client} r, {parameters})", body)
            return [f"{name}(r, {arguments});"]
        owner = self.name("Store")
        members = [
            f"private final {self.client} r;",
            *block(f"{owner}({self.client} r)", ["this.r = r;"]),
            *block(f"void {name}({parameters})", body),
        ]
        self.define(f"static class {owner}", members)
        return [f"new {owner}(r).{name}({arguments});"]

    def operation(self, keys: Keys) -> list[str]:
        if "Cluster" not in self.client and self.chance(0.35):
            return self.transaction(keys)
        if self.chance(0.05):
            return block("try (var batch = r.pipelined())", [*_queue(keys, self.rng.choice(QUEUED)), "batch.sync();"])
        templates = SCRIPTS if self.chance(0.3) else COMMANDS + TEXT_COMMANDS
        template = self.rng.choice([each for each in templates if keys.fit(each)])
        if template in COMMANDS and keys.singles and self.chance(0.25):
            keys = self.of_singles([self.rng.choice(ENCODERS).format(each) for each in keys.singles])
        scripts = {"looping": LOOPING_SCRIPT, "argv": ARGV_SCRIPT}
        used = {name: self.template(text) for name, text in scripts.items() if f"${name}" in template}
        return [keys.fill(template, **used)]

    def transaction(self, keys: Keys) -> list[str]:
        command = self.rng.choice(QUEUED)
        if self.chance(0.25):
            name = self.name("queue")
            self.define(f"static void {name}(AbstractTransaction batch, String key)", [command.format("key")])
            command = f"{name}(batch, {{}});"
        watch = [f"r.watch({keys.singles[0]});"] if self.client == "Jedis" and keys.singles and self.chance(0.3) else []
        start = f"{self.rng.choice(('var', 'AbstractTransaction'))} batch = r.multi()"
        return [*watch, *block(f"try ({start})", [*_queue(keys, command), "batch.exec();"])]

    def of_singles(self, singles: list[str]) -> Keys:
        spread = ", ".join(singles)
        return Keys(f"{self.rng.choice(('List.of', 'Arrays.asList'))}({spread})", spread, str(len(singles)), singles)

    def of_list(self, name: str) -> Keys:
        return Keys(name, f"{name}.toArray({self.rng.choice(('new String[0]', 'String[]::new'))})", f"{name}.size()")


def _of_array(name: str) -> Keys:
    return Keys(f"Arrays.asList({name})", name, f"{name}.length")


def _queue(keys: Keys, command: str) -> list[str]:
    singly = [command.format(key) for key in keys.singles]
    return singly or block(f"for (String key : {keys.listed})", [command.format("key")])
