# What a team could write in ast-grep instead of using slotlint: multi-key calls with no tag in sight.
# benchmark.py only times these rules, and does not read their findings.
id: python-multi-key
language: python
rule:
  pattern: $CLIENT.$METHOD($$$ARGUMENTS)
  not: { regex: '\{\{' }
constraints:
  METHOD: { regex: '^(mget|mset|msetnx|rename|renamenx|smove|lmove|b?rpoplpush|[sz](union|inter|diff)(store)?)$' }
---
id: python-script-or-transaction
language: python
rule:
  pattern: $CLIENT.$METHOD($$$ARGUMENTS)
constraints:
  METHOD: { regex: '^(eval|evalsha|fcall|watch|multi|pipeline)$' }
---
id: java-multi-key
language: java
rule:
  kind: method_invocation
  has: { field: name, regex: '^(mget|mset|multiGet|multiSet|rename|smove|rpoplpush|[sz](union|inter|diff)(store)?)$' }
  not: { regex: '"[^"]*\{' }
---
id: java-script-or-transaction
language: java
rule:
  kind: method_invocation
  has: { field: name, regex: '^(eval\w*|fcall|watch|multi)$' }
