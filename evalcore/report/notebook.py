"""A sweep as a notebook shows it."""

from html import escape

import pandas as pd

from evalcore.results.sweep import Sweep


class ShownSweep(Sweep):
    def _repr_html_(self) -> str:
        """Jupyter would typeset the text between two dollar signs, but for these classes."""
        from evalcore.report.findings.analysis import Findings

        findings = Findings(self)
        parts = []
        for board in findings.boards:
            table = board.leaderboard
            parts.append(f"<p><b>{escape(table.title)}</b></p>")
            parts.append(pd.DataFrame(table.rows(), columns=table.headings).to_html(index=False, border=0))
            parts += map(self._paragraph, [table.note, *board.effects, *board.decision.text.splitlines()])
        parts += map(self._paragraph, [*findings.warnings, findings.spend])
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _paragraph(self, text: str) -> str:
        return f"<p>{escape(self.with_folder(text))}</p>" if text else ""
