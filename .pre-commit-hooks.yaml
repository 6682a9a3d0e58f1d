- id: devlint
  name: devlint
  description: Find code that misuses GPUs, in the changed files and in the scripts that run them
  entry: devlint --force-exclude --affected
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: devlint-fix
  name: devlint --fix
  description: Like devlint, and apply the safe fixes to the changed files
  entry: devlint --force-exclude --affected --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
