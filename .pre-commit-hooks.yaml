- id: slotlint
  name: slotlint
  description: Find calls that a Redis Cluster would refuse
  language: rust
  entry: slotlint check
  # An edit to a key builder breaks callers in other files, so the whole project is checked.
  pass_filenames: false
  # A commit that only deletes a file, or edits the configuration, changes the findings too.
  always_run: true
  # pre-commit hides the output of a hook that passes, and warnings pass.
  verbose: true
  # These two take effect where a project turns pass_filenames on.
  types_or: [java, python, lua, shell]
  require_serial: true
