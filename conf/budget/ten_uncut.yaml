defaults: [search_only, _self_]
hits: 10
hit_chars: null
