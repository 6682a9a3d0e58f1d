# Any text file may be configuration that a script reads. `always_run` covers a commit that only deletes files.
# Without `verbose`, pre-commit would hide the warning that an analysis was cut short, since the hook still passes.
- id: devlint
  name: devlint
  description: Find code that misuses GPUs, in the changed files and wherever the change brings a fault about
  entry: devlint --force-exclude --affected
  language: python
  types: [text]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: devlint-fix
  name: devlint --fix
  description: Like devlint, and apply the safe fixes to the changed files
  entry: devlint --force-exclude --affected --fix
  language: python
  types: [text]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
