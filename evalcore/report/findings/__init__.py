"""What a report says beside the decision, as plain data. The terminal, Markdown and HTML only lay it out.

`analysis.py` puts it all together. The decision itself is `results/decision.py`.
"""
