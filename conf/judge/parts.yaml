plugin: parts
model: gpt-6-luna
