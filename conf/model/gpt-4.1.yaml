name: gpt-4.1
