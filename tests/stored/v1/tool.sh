#!/bin/sh
# slotlint: ignore-file[cross-slot] talks to one server
redis-cli MGET a b
