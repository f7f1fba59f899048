plugin: relevance
model: gpt-6-luna
