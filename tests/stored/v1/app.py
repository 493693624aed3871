import os

import redis

r = redis.RedisCluster()
PREFIX = os.environ["KEY_PREFIX"]


def in_the_baseline(user):
    return r.mget(f"user:{user}:name", f"user:{user}:level")


def suppressed(user):
    # slotlint: ignore[cross-slot] runs before the move
    r.rename(f"draft:{user}", f"final:{user}")


def known_prefix():
    return r.mget(PREFIX + ":a", PREFIX + ":b"), r.keys("a*")


def hot(order_id):
    return r.get(f"order:{{all}}:{order_id}")
