plugin: contains
max_words: 80  # a longer answer fails; null for no cap
