name: claude-sonnet-4-6
params:
  max_tokens: 4096
