# @package _global_
# Fetches each task's URL, for judge=contains to look for the phrases that should be on the page.
solver:
  plugin: fetch
budget:
  fetches: 1
  page_chars: null
