defaults: [search_only, _self_]
turns: 20  # room for every search, subdomain check and reminder
searches: 10
hits: 5
hit_chars: 300
