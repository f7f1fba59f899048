plugin: preference
model: gpt-6-luna
