"""The first page of help. It is plain text, so that showing it imports nothing."""

COMMANDS = {
    "plan": ("[DIR] OVERRIDES", "Show the trials, the cost and the gap it could detect. Spends nothing"),
    "tasks": ("OVERRIDES", "Print the selected tasks as JSON Lines"),
    "resume": ("DIR [OVERRIDES]", "Finish or extend a sweep"),
    "rejudge": ("DIR OVERRIDES", "Score stored trials with another judge, with no search"),
    "report": ("DIR", "Rebuild a sweep's tables and reports"),
    "label": ("DIR", "Check and correct the judge with your own labels"),
    "show": ("DIR TASK", "Show one task across all cells"),
    "compare": ("DIR DIR", "Show what changed between two sweeps"),
    "trend": ("DIR...", "Show each cell over time, and catch a slow slide"),
    "push": ("DIR", "Upload a sweep to Braintrust"),
    "export": ("DIR", "Write another tool's formats, or evidence for a vendor"),
    "list": ("[GROUP]", "List presets and plugins, with prices and keys"),
    "selftest": ("", "Check data, judges and keys"),
    "generate": ("", "Draft fresh questions from topics, URLs or documents"),
    "import-config": ("FILE", "Turn another tool's config into vendor presets"),
}

HELP = """\
evalcore: find out which web-search API your LLM agent should use.

  evalcore                                   the demo, with no key and no network
  evalcore -m vendor=exa,tavily repeats=3    a comparison on 100 SimpleQA questions
  evalcore -m vendor=exa,tavily dataset=file dataset.path=mine.csv    on your own

Overrides are key=value. Commas sweep a key, and every combination is a cell.
  vendor= dataset= model= budget= solver= judge= experiment=    presets: see `evalcore list`
  vendor.params.type=fast,auto  model.name=...  judge.model=...  any option of a preset
  limit=N  seed=N  start=N  end=N  ids=a,b   which tasks
  repeats=1  concurrency=16  workers=1       how often, how many at once, in how many processes
  solver=command solver.run='node agent.js'  run your own agent on each vendor
  race=best  reuse=DIR                       drop losers early; borrow another sweep's searches
  max_cost_usd=25                            the ceiling, resumes included; null for none
  out=DIR                                    the sweep's folder; an existing one is continued
  redo=vendor_errors  trust=true             for resume: retry failures; accept another's folder
  --cfg job                                  print the whole config and run nothing

Commands (each has its own --help):
{commands}

Keys come from the environment or ./.env. Your ./conf and ./plugins add to the built-in ones.
Exit status: 0 complete, 1 incomplete, 2 refused before any spend, 130 interrupted.\
"""


def page() -> str:
    rows = (f"  {f'{name} {takes}':<24}{does}" for name, (takes, does) in COMMANDS.items())
    return HELP.format(commands="\n".join(rows))
