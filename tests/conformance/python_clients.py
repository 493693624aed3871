"""Drives the Python clients by introspection. One event loop, on another thread, serves the asynchronous ones."""

import enum
import inspect
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any

import coredis
import glide
import redis.asyncio
import valkey.asyncio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from cluster import HOST
from driver import Call, Chain, Reply, Subject
from rows import FILLER, Parameter

GROUPS = "pipeline default-pipeline transaction"
REDIS_PY = (
    "redis.Redis",
    "redis.RedisCluster",
    "redis.asyncio.RedisCluster",
    "valkey.Valkey",
    "valkey.ValkeyCluster",
    "valkey.asyncio.ValkeyCluster",
)
SUBJECTS = [
    *(Subject(client, "redis-py", GROUPS, watches_in="transaction") for client in REDIS_PY),
    Subject("redis.Redis", "redis-py", GROUPS, watches_in="transaction", variant="asyncio"),
    Subject("redis-py-node", "redis-py", GROUPS, watches_in="transaction"),
    Subject("coredis.Redis", "coredis", GROUPS),
    Subject("coredis.RedisCluster", "coredis", GROUPS),
    Subject("GlideClient", "glide", "pipeline transaction"),
    Subject("GlideClusterClient", "glide", "pipeline transaction"),
]
# Patterns for the calls and outcomes that differ from the tables, and why the tables stay as they are.
KNOWN = {
    r"\S+Cluster, pipeline: .* mget_nonatomic\(\) as MGET: blocked"
    r"|\w+\.\w+Cluster, pipeline: .* mset_nonatomic\(\) as MSET: blocked": (
        "cluster pipelines refuse mget_nonatomic, and all but asyncio's refuse mset_nonatomic, but a row's"
        " `splits = true` overrides `pipeline-blocks`"
    ),
}

MAPS = ("mapping", "streams", "key_values", "key_value_map", "keys_and_ids")
# Values for the required parameters that take neither the number 1 nor a member of an enumeration.
VALUES: dict[str, Any] = {
    **dict.fromkeys(("numkeys", "num_keys"), 2),
    **dict.fromkeys(("function", "group", "groupname", "group_name", "consumer_name", "member"), FILLER),
    **dict.fromkeys(("direction", "wherefrom", "whereto"), "LEFT"),
    "operation": "OR",
    "unit": "m",
    "func": lambda pipeline: None,
    "search_from": FILLER,
    "search_by": glide.GeoSearchByRadius(1, glide.GeoUnit.METERS),
    "range_query": glide.RangeByIndex(0, 1),
}
# Optional parameters without which a method refuses to send anything.
OPTIONS: dict[str, dict[str, Any]] = {
    "zmpop": {"min": True},
    "bzmpop": {"min": True},
    "msetex": {"ex": 100},
    "georadius": {"unit": "m"},
    "georadiusbymember": {"unit": "m"},
    "geosearchstore": {"member": FILLER, "radius": 1, "unit": "m", "circle_unit": "m"},
}


@contextmanager
def start(cluster_port: int, node_port: int) -> Iterator["PythonDriver"]:
    glide.Logger.set_logger_config(glide.LogLevel.OFF)
    with start_blocking_portal() as portal, ExitStack() as stack, warnings.catch_warnings(action="ignore"):

        def opened(client: Any) -> Any:
            return stack.enter_context(portal.wrap_async_context_manager(client))

        def opened_glide(kind: Any, configuration: Any, port: int) -> Any:
            client = portal.call(kind.create, configuration([glide.NodeAddress(HOST, port)], request_timeout=5000))
            stack.callback(portal.call, client.close)
            return client

        one_node = stack.enter_context(redis.RedisCluster(HOST, node_port))
        clients = {
            "redis-py-node": one_node.get_redis_connection(one_node.get_default_node()),
            "redis.Redis": stack.enter_context(redis.Redis(HOST, node_port)),
            "redis.Redis asyncio": opened(redis.asyncio.Redis(host=HOST, port=node_port)),
            "redis.RedisCluster": stack.enter_context(redis.RedisCluster(HOST, cluster_port)),
            "redis.asyncio.RedisCluster": opened(redis.asyncio.RedisCluster(HOST, cluster_port)),
            "valkey.Valkey": stack.enter_context(valkey.Valkey(HOST, node_port)),
            "valkey.ValkeyCluster": stack.enter_context(valkey.ValkeyCluster(HOST, cluster_port)),
            "valkey.asyncio.ValkeyCluster": opened(valkey.asyncio.ValkeyCluster(HOST, cluster_port)),
            "coredis.Redis": opened(coredis.Redis(HOST, node_port)),
            "coredis.RedisCluster": opened(coredis.RedisCluster(HOST, cluster_port)),
            "GlideClient": opened_glide(glide.GlideClient, glide.GlideClientConfiguration, node_port),
            "GlideClusterClient": opened_glide(
                glide.GlideClusterClient, glide.GlideClusterClientConfiguration, cluster_port
            ),
        }
        yield PythonDriver(portal, clients)


class PythonDriver:
    def __init__(self, portal: BlockingPortal, clients: dict[str, Any]) -> None:
        self.portal = portal
        self.clients = clients

    def overloads(self, subject: Subject, group: str, path: Chain, method: str) -> dict[str, list[Parameter]]:
        # A pipeline's stubs for blocked commands hide their signatures, so the client's stand in for them.
        receiver = self.clients[subject.name]
        if group == "pipeline" and (path or not hasattr(_begin(receiver, group), method)):
            return {}
        try:
            function = _method(_follow(receiver, receiver, path), method)
        except AttributeError:
            return {}
        return {"": [_describe(each) for each in _parameters(function)]}

    def attempt(self, subject: Subject, group: str, chains: Sequence[Chain]) -> Reply:
        try:
            self.portal.call(_perform, self.clients[subject.name], group, chains)
        except Exception as error:  # noqa: BLE001 - any refusal is an outcome
            return Reply(f"{error!r} {error}")
        return Reply()


async def _perform(client: Any, group: str, chains: Sequence[Chain]) -> None:
    async with _group(client, group) as receiver:
        for chain in chains:
            result = _follow(client, receiver, chain)
            # Awaiting a pipeline, which its methods return, would empty it.
            if inspect.iscoroutine(result) or (group == "direct" and inspect.isawaitable(result)):
                result = await result
            if inspect.isasyncgen(result):
                [_ async for _ in result]
            elif inspect.isgenerator(result):
                list(result)


@asynccontextmanager
async def _group(client: Any, group: str) -> AsyncIterator[Any]:
    if group == "direct":
        yield client
        return
    pipeline = _begin(client, group)
    if isinstance(client, (coredis.Redis, coredis.RedisCluster)):
        async with pipeline:
            yield pipeline
        return
    try:
        yield pipeline
        await _finish(client.exec(pipeline, raise_on_error=True) if hasattr(client, "exec") else pipeline.execute())
    finally:
        if isinstance(client, (redis.Redis, redis.asyncio.Redis, valkey.Valkey)):
            await _finish(pipeline.reset())


async def _finish(result: Any) -> None:
    if inspect.isawaitable(result):
        await result


def _begin(client: Any, group: str) -> Any:
    atomic = group == "transaction"
    if isinstance(client, glide.GlideClusterClient):
        return glide.ClusterBatch(atomic)
    if isinstance(client, glide.GlideClient):
        return glide.Batch(atomic)
    return client.pipeline() if group == "default-pipeline" else client.pipeline(transaction=atomic)


def _follow(client: Any, receiver: Any, chain: Chain) -> Any:
    for index, call in enumerate(chain):
        bound = _bind(_method(receiver if index else client, call.method), call)
        receiver = _method(receiver, call.method)(*bound.args, **bound.kwargs)
    return receiver


def _method(receiver: Any, name: str) -> Any:
    return getattr(receiver, "__call__" if name == "()" else name)


def _parameters(function: Any) -> list[inspect.Parameter]:
    return [each for each in inspect.signature(function).parameters.values() if each.kind != each.VAR_KEYWORD]


def _describe(parameter: inspect.Parameter) -> Parameter:
    shape = "map" if parameter.name in MAPS else "any"
    variadic = parameter.kind == parameter.VAR_POSITIONAL
    optional = parameter.default is not parameter.empty
    return Parameter(shape, variadic, parameter.name, optional, keyword_only=parameter.kind == parameter.KEYWORD_ONLY)


def _bind(function: Any, call: Call) -> inspect.BoundArguments:
    bound = inspect.signature(function).bind_partial()
    for index, parameter in enumerate(_parameters(function)):
        value = call.arguments[index] if index < len(call.arguments) else None
        if parameter.kind == parameter.VAR_POSITIONAL:
            value = [FILLER if each is None else each for each in value or []]
        elif value is None and parameter.default is parameter.empty:
            value = _made_up(parameter)
        elif value is None:
            value = OPTIONS.get(call.method, {}).get(parameter.name)
        elif parameter.annotation in (glide.Script, "Script"):
            value = glide.Script(value)  # type: ignore[no-untyped-call, unused-ignore]
        if value is not None:
            bound.arguments[parameter.name] = value
    return bound


def _made_up(parameter: inspect.Parameter) -> Any:
    if isinstance(parameter.annotation, enum.EnumType):
        return next(iter(parameter.annotation))
    if "ClusterScanCursor" in str(parameter.annotation):
        return glide.ClusterScanCursor()  # type: ignore[no-untyped-call, unused-ignore]
    return VALUES.get(parameter.name, 1)
