plugin: relevance
model: gpt-4.1
