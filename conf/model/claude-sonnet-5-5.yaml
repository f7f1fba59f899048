name: claude-sonnet-5-5
params:
  max_tokens: 16000  # it always thinks, and the thinking counts
