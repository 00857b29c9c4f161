"""A file to a table, under four rules. What no rule foresees is kept as text, or refused.

1. Every line has one stated part: header, data, or left out for a reason (`account`).
2. A row with numbers is left out only on two independent signs, or where the format says so. On
   one sign the user is asked (`furniture`, `summaries`, `nonmem`).
3. A column is numbers only if every cell is a number in one notation, a code for no value, or a
   marker that the user has a rule for. Otherwise it stays text, or is refused (`cells`).
4. A cell with two readings is settled by the file's other values, or else refused with the option
   that settles it (`cells`, `conversion`). What has one reading, but looks wrong, stays as
   written and is pointed out (`cautions`).

`reading` runs the steps: `formats` makes any file text, `layout` finds its header, `cutting` makes
a `grid` of its cells, `rows` sorts the rows, and `conversion` makes the columns.
"""
