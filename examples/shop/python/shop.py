"""Usage: python shop.py HOST PORT USER_ID"""

import sys

from redis import RedisCluster

import keys


def sign_up(r: RedisCluster, user_id: int, name: str) -> None:
    r.mset({keys.profile(user_id): name, keys.visits(user_id): 0})


def check_out(r: RedisCluster, user_id: int, sku: str) -> None:
    r.sadd(keys.cart(user_id), sku)
    r.rename(keys.cart(user_id), keys.order(user_id))
    with r.pipeline(transaction=True) as transaction:
        transaction.incr(keys.visits(user_id))
        transaction.expire(keys.order(user_id), 3600)
        transaction.execute()
    r.zincrby(keys.TOP_SPENDERS, 1, user_id)


def stored_keys(r: RedisCluster, user_id: int) -> list[bytes]:
    return sorted(r.scan_iter(f"user:{user_id}:*"))


if __name__ == "__main__":
    cluster, user = RedisCluster(sys.argv[1], int(sys.argv[2])), int(sys.argv[3])
    sign_up(cluster, user, "a name")
    check_out(cluster, user, "sku-1")
    print(stored_keys(cluster, user))
