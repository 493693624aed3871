#!/bin/sh
# Only the text between the braces is hashed, so both keys are in one slot.
redis-cli -c MGET 'user:{1001}:name' 'user:{1001}:level'
