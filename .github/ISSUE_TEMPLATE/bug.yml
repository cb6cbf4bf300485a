name: A wrong reading, a missing GPU or a program that fails
description: Selftest's archive lets the fault be replayed, and become a test, without your hardware.
body:
  - type: textarea
    id: problem
    attributes:
      label: What happened
      description: The command, what it printed, and what you expected. For a wrong reading, say which tool shows the right one.
    validations:
      required: true
  - type: textarea
    id: selftest
    attributes:
      label: Selftest's archive
      description: Run `omnivml selftest --output selftest.tar.gz` as you run the program, such as under `omnivml run --zluda DIR --`, and drop the file here. Without CUDA or HIP, as on Intel, add `-- COMMAND` with a job that uses the GPU. Serial numbers, unique ids and the names of processes are replaced in it. If it writes no archive, send that of `omnivml capture --cuda gpus.tar.gz`.
  - type: textarea
    id: doctor
    attributes:
      label: Output of omnivml doctor --cuda
      description: Run it in the same way. It shows paths, UUIDs and serial numbers; remove any that you want to keep private.
      render: text
    validations:
      required: true
  - type: checkboxes
    id: consent
    attributes:
      label: Use in tests
      options:
        - label: The archive may be kept in the project's tests, under the project's licence.
