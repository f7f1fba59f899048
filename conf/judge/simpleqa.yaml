plugin: simpleqa
model: gpt-6-luna
