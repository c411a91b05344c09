"""What is learned from a table, and how well it holds. Start at `study`, which hands out the rest.

- Scores and their intervals: `metrics`, `held_out`.
- The validation: `validation` refits the pipeline; `calibration`, `decisions`, `learning` and
  `subgroups` read its results.
- A report's conclusions: `verdict`, `evidence`, `findings`.
- Methods side by side: `comparison*` for ways to doubt, `abstention*` for ways to refer.
- One fit, looked into: `effects`, `leave_one_out`, `sensitivity`, `sequential`.
- Parts of a table, for costly demonstrations: `subsets`, `extent`.
"""
