redis-cli MGET a b
