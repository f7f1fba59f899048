defaults: [search_only, _self_]
fetches: 5
