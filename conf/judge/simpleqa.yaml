plugin: simpleqa
model: gpt-4.1
