turns: 32
searches: 5
fetches: 0
hits: 8
hit_chars: 1200
page_chars: 16000
