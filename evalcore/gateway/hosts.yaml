# What the gateway's proxy does with a host. One that is not here is tunnelled unread.

# Answered in that vendor's format. `defaults` are the options that it takes when a request names none.
search:
  exa: {hosts: [api.exa.ai], defaults: {type: auto}}
  tavily: {hosts: [api.tavily.com], defaults: {search_depth: basic, topic: general}}

# Passed on and priced, by the provider's name in litellm's list. All but Anthropic speak OpenAI's format.
models:
  anthropic: {hosts: [api.anthropic.com]}
  openai: {hosts: [api.openai.com, eu.api.openai.com, us.api.openai.com]}
  cerebras: {hosts: [api.cerebras.ai]}
  deepinfra: {hosts: [api.deepinfra.com]}
  deepseek: {hosts: [api.deepseek.com]}
  fireworks_ai: {hosts: [api.fireworks.ai], api_key_variable: FIREWORKS_API_KEY}
  groq: {hosts: [api.groq.com]}
  mistral: {hosts: [api.mistral.ai]}
  moonshot: {hosts: [api.moonshot.ai]}
  openrouter: {hosts: [openrouter.ai]}
  together_ai: {hosts: [api.together.xyz, api.together.ai], api_key_variable: TOGETHER_API_KEY}
  xai: {hosts: [api.x.ai]}

# These stop the run, since the agent would read what is not the vendor's, or spend what is not counted.
unserved_search:
  Brave: [api.search.brave.com]
  DuckDuckGo: [html.duckduckgo.com, lite.duckduckgo.com, links.duckduckgo.com, api.duckduckgo.com]
  Exa's MCP server: [mcp.exa.ai]
  Firecrawl: [api.firecrawl.dev, mcp.firecrawl.dev]
  Google's search: [customsearch.googleapis.com]
  Jina: [s.jina.ai, r.jina.ai, mcp.jina.ai]
  Keenable: [api.keenable.ai]
  Linkup: [api.linkup.so, mcp.linkup.so]
  Nimble: [sdk.nimbleway.com]
  Ollama: [ollama.com]
  Parallel: [api.parallel.ai, "*mcp.parallel.ai"]
  Perplexity: [api.perplexity.ai]
  SerpApi: [serpapi.com]
  Serper: ["*.serper.dev"]
  Tavily's MCP server: [mcp.tavily.com]
  TinyFish: ["api.*.tinyfish.ai"]
  Valyu: [api.valyu.ai]
  You.com: [api.you.com, ydc-index.io, "*.ydc-index.io"]

unserved_models:
  Amazon Bedrock: ["bedrock*-runtime*.amazonaws.com", "bedrock-mantle.*.api.aws"]
  Azure: ["*.openai.azure.com", "*.services.ai.azure.com"]
  Cohere: [api.cohere.com, api.cohere.ai]
  Gemini: [generativelanguage.googleapis.com]
  Hugging Face: [router.huggingface.co, api-inference.huggingface.co]
  NVIDIA: [integrate.api.nvidia.com]
  Replicate: [api.replicate.com]
  Vercel's AI Gateway: [ai-gateway.vercel.sh]
  Vertex AI: ["*aiplatform.googleapis.com"]

# These take a cloud account's general credentials, which an agent may need for its own data and so keeps.
# A client that ignores the proxy still takes its address from one of these variables.
address_variables:
  Amazon Bedrock:
    - AWS_ENDPOINT_URL_BEDROCK_RUNTIME
    - AWS_ENDPOINT_URL_BEDROCK_AGENT_RUNTIME
    - AWS_BEDROCK_RUNTIME_ENDPOINT
    - ANTHROPIC_BEDROCK_BASE_URL
  Vertex AI: [GOOGLE_VERTEX_BASE_URL, ANTHROPIC_VERTEX_BASE_URL, VERTEXAI_API_BASE]
