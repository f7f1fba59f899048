plugin: supported
model: gpt-6-luna
