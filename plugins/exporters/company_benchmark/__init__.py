"""The raw_results.json and report.md of KarlRaf/search-backend-benchmark."""

from .exporter import CompanyBenchmark

__all__ = ["CompanyBenchmark"]
