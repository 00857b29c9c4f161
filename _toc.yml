format: jb-book
root: book/welcome
# The build adds the parts and lessons of lessons/manifest.toml after this caption.
meta:
  lessons_follow: Before you start
parts:
  - caption: Before you start
    chapters:
      - file: book/installing
      - file: book/placement
      - file: book/python-primer
      - file: book/mathematics
  - caption: Looking back
    chapters:
      - file: book/progress
      - file: book/your-answers
      - file: book/review
  - caption: Your own data
    chapters:
      - file: book/own-data
      - file: lessons/worksheets/logistic
      - file: lessons/worksheets/binary-mixed
      - file: lessons/worksheets/concentration-qtc
      - file: book/qt-studies
      - file: book/other-tools
      - file: book/emax
  - caption: For instructors
    chapters:
      - file: book/instructors/teaching
      - file: book/instructors/grading
      - file: book/instructors/delivery
      - file: book/instructors/marks
      - file: book/instructors/quizzes
      - file: book/authoring
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/reference
      - file: book/calls/fitting
      - file: book/calls/models
      - file: book/calls/tools
      - file: book/calls/qtc
      - file: book/calls/plots
      - file: book/calls/data
      - file: book/calls/learning
      - file: book/validation
      - file: book/speed
