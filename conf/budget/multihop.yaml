defaults: [search_only, _self_]
turns: 8
searches: 14
hits: 10
