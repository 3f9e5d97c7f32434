"""`gradgap scan`: follows the gradient through a model or loss.

A target becomes a `Program` (targets.py), the program a `Flow` of values (flow.py), and the flow
verdicts (analysis.py) and the binding's needs (needs.py). Importing this package imports nothing slow.
"""
