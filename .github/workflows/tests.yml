name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python course.py --no-launch
      # The tests never download. If a study's server is down, its tests skip.
      - name: Fetch the public study data
        continue-on-error: true
        run: >
          .venv/bin/python -c "from tutorlib.datasets import downloads;
          print(*map(downloads.fetch, downloads.SOURCES))"
      - run: bash .ci/run

  launcher:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, python: "3.11" }
          - { os: windows-11-arm, python: "3.14" }
          - { os: macos-15-intel, python: "3.11" }
          - { os: macos-latest, python: "3.15" }
          - { os: ubuntu-latest, python: "3.15" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python course.py --no-launch
      - run: python course.py test tests/cli/test_start.py
      - run: python course.py test --nbval lessons/1-logistic/01-binary-response.ipynb
      - run: python course.py example-class
      - run: python course.py grade example-class/homework example-class/submissions.zip
