# An OpenAI-compatible server of your own, such as llama.cpp, vLLM or Ollama.
name: openai/local
base_url: ${oc.env:LOCAL_MODEL_BASE_URL,http://127.0.0.1:8080/v1}
api_key_env: []
price: {input: 0, output: 0}
