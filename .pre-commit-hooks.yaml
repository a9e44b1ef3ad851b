- id: codemods-check
  name: codemods check
  description: Report tests that codemods would clean up.
  entry: codemods check
  language: python
  types: [python]
  files: \.py$
  require_serial: true

- id: codemods-apply
  name: codemods apply
  description: Make the safe changes to the tests being committed.
  entry: codemods apply
  language: python
  types: [python]
  files: \.py$
  require_serial: true
