"""What causes of loss and flags are called in every kind of output."""

CAUSE_HEADINGS = {
    "vendor_error": "Vendor error",
    "failed_call": "A vendor call failed",
    "rejected_query": "Query rejected",
    "never_retrieved": "Never retrieved",
    "cut_by_budget": "Cut by our budget",
    "misread": "Shown but misread",
    "out_of_budget": "Out of budget",
    "": "Cause unknown",
}
FLAG_HEADINGS = {
    "no_search": "Answered without search",
    "benchmark_in_hits": "Benchmark in the hits",
    "against_gold": "All agree against the gold",
}
