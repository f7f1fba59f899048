# Your own agent gets what it asks for, short of a runaway. A built-in solver gets the usual counts, uncut.
turns: null
searches: null
fetches: null
hits: null
hit_chars: null
page_chars: null
show_dates: true
