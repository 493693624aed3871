#!/bin/sh
# A shared prefix is not a shared slot.
redis-cli -c MGET user:1001:name user:1001:level
