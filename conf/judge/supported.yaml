plugin: supported
model: gpt-4.1
