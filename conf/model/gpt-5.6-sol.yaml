name: gpt-5.6-sol
api: responses  # pinned, because litellm would otherwise choose by the base URL
params:
  reasoning_effort: medium
  max_tokens: 4000
  store: false
  include: [reasoning.encrypted_content]  # so that reasoning survives between turns
prefer:
  base_url_env: AZURE_OPENAI_NEXTGEN_DEPLOYMENT_URL
  api_key_env: AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY
