name: A selftest result
description: Tell us how omnivml does on your GPU, whether it passes or fails. It goes into the table in docs/hardware.md.
body:
  - type: textarea
    id: selftest
    attributes:
      label: Selftest's archive
      description: Run `omnivml selftest --output selftest.tar.gz`, and drop the file here. Without CUDA or HIP, as on Intel, add `-- COMMAND` with a job that uses the GPU. Serial numbers, unique ids and the names of processes are replaced in it.
    validations:
      required: true
  - type: checkboxes
    id: consent
    attributes:
      label: Use in tests
      options:
        - label: The archive may be kept in the project's tests, under the project's licence.
